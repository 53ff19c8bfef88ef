package transfer

import (
	"cmp"
	"encoding/json"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/cypher/param"
	"github.com/graphferry/graphferry/proto/transferpb"
)

// requestOf reads a selection and options, either of which may be nil. It is the reverse of [MessageOf].
func requestOf(sel *transferpb.Selection, o *transferpb.Options) (r connector.Request, err error) {
	r, o = connector.DefaultRequest(), cmp.Or(o, &transferpb.Options{})
	r.Selection = frame.Selection{
		Namespace: sel.GetNamespace(), Vertices: sel.GetVertices(), Edges: sel.GetEdges(), Tables: sel.GetTables(), Views: sel.GetViews(),
		KeyOnlyEnds: sel.GetKeyOnlyEnds(), Exclude: sel.GetExclude(), Where: sel.GetWhere(), Sample: int(sel.GetSample()),
		VisibleOnly: sel.GetVisibleOnly(),
		Keys:        mapValues(sel.GetKeys(), (*transferpb.Names).GetNames), MarkerLabels: sel.GetMarkerLabels(), FramePerLabel: sel.GetFramePerLabel(),
	}
	r.Renames, r.ColumnRenames = sel.GetRename(), sel.GetRenameColumn()
	r.AsVertices = mapValues(sel.GetAsVertices(), (*transferpb.Names).GetNames)
	r.Mappings = mapValues(sel.GetMapColumns(), (*transferpb.Mapping).GetColumns)
	for table, given := range sel.GetAsEdges() {
		r.AsEdges[table] = nil
		for _, end := range given.GetEnds() {
			r.AsEdges[table] = append(r.AsEdges[table], endOf(end))
		}
	}

	r.Plan = frame.Plan{
		Namespace: o.GetNamespace(), Mode: cmp.Or(frame.Mode(o.GetMode()), frame.Create), Force: o.GetForce(), KeepIDs: o.GetKeepIds(),
		OnDuplicate: frame.OnDuplicate(o.GetOnDuplicate()), OnMissing: frame.OnMissing(o.GetOnMissing()),
		MaxDeletes: frame.DeleteLimit(o.GetMaxDeletes()),
	}
	for _, index := range o.GetIndexes() {
		r.Plan.Indexes = append(r.Plan.Indexes, frame.Index{On: index.GetOn(), Properties: index.GetProperties()})
	}
	r.ChangedBy = o.GetChangedBy()
	r.AllowLoss, r.MaxRejects, r.MaxRate = o.GetAllowLoss(), o.GetMaxRejects(), int(o.GetMaxRate())
	r.Resumable, r.Resume, r.Afresh, r.Exact = o.GetResumable(), o.GetResume(), o.GetAfresh(), o.GetExact()
	for limit, given := range map[*int]*int64{&r.BatchSize: o.BatchSize, &r.BatchBytes: o.BatchBytes, &r.Parallel: o.Parallel, &r.Retries: o.Retries} {
		if given != nil {
			*limit = int(*given)
		}
	}
	if r.FirstPause = cmp.Or(o.GetFirstPause().AsDuration(), r.FirstPause); o.GetStallLimit() != nil {
		r.StallLimit = new(o.GetStallLimit().AsDuration())
	}
	r.Selection.Query, err = queryOf(sel.GetQuery())
	return r, err
}

func endOf(end *transferpb.End) frame.End {
	return frame.End{Frame: end.GetFrame(), Columns: end.GetColumns()}
}

func queryOf(statement *transferpb.Statement) (query frame.Query, err error) {
	if statement.GetText() == "" && len(statement.GetArrowParameters()) == 0 && cmp.Or(statement.GetJsonParameters(), "{}") == "{}" {
		return query, nil
	}
	query = frame.Query{Language: frame.Cypher, Text: statement.GetText(), Params: map[string]any{}}
	if statement.GetSql() {
		query.Language = frame.SQL
	}
	parsed, err := param.Parse(cmp.Or(statement.GetJsonParameters(), "{}"))
	params, isObject := parsed.(map[string]any)
	if err != nil || !isObject {
		return query, frame.Errorf(frame.ErrUsage, "the parameters must be a JSON object of 64-bit numbers, text, lists and objects")
	}
	if query.Params = params; len(statement.GetArrowParameters()) == 0 {
		return query, nil
	}
	for batch, err := range decodeArrow(statement.GetArrowParameters()) {
		if err != nil || batch.NumRows() != 1 {
			return query, cmp.Or(err, frame.Errorf(frame.ErrUsage, "the parameters in Arrow must be one row"))
		}
		for i, column := range batch.Columns() {
			zone, err := value.Zone(zoneOf(column.DataType()))
			if err != nil {
				return query, frame.Errorf(frame.ErrUsage, "the parameter %s: %w", batch.ColumnName(i), err)
			}
			params[batch.ColumnName(i)] = inZone(value.At(column, 0), zone)
		}
	}
	return query, nil
}

// recast copies between a type of the connector's and its message, whose fields have the same names in JSON.
func recast[To any](from any) (to To, err error) {
	text, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(text, &to)
	}
	return to, err
}
