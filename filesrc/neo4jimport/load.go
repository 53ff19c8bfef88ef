package neo4jimport

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/staged"
)

// load adds each chunk to its part's files, and then stores how far they go.
type load struct {
	*staged.Load
	folder   *Folder
	plan     frame.Plan
	reject   func(frame.Reject) error
	encoders map[string]*encoder

	mu sync.Mutex
	// rejected has the vertices that were rejected, once they all are written.
	rejected rejectedIDs
}

// progress is where a part stands.
type progress struct {
	staged.Part
	// Files are by their paths in the folder, and Stats by frame.
	Files map[string]extent `json:"files"`
	Stats map[string]stats  `json:"stats"`
}

func partName(id string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(id))) }

func (l *load) Write(ctx context.Context, next []frame.Cursor, batches []frame.Batch) ([]frame.Cursor, error) {
	return l.Advance(ctx, next[0], next[0], func(at staged.State) error {
		rejected := rejectedIDs{}
		for _, batch := range batches {
			if err := l.writeBatch(ctx, at.(*progress), batch, rejected); err != nil {
				return err
			}
		}
		return l.storeRejected(ctx, next[0], rejected)
	})
}

func (l *load) writeBatch(ctx context.Context, p *progress, batch frame.Batch, rejected rejectedIDs) (err error) {
	e, planned := l.encoders[batch.Frame]
	if !planned {
		return kit.Unplanned(batch.Frame)
	}
	if err := l.plan.CheckBatch(e.Frame, batch); err != nil {
		return err
	}
	s := &sieve{encoder: e, batch: batch, ids: rejected, skipsEdges: l.plan.OnMissing == frame.MissingSkip, reject: l.reject}
	if e.Kind == frame.Edge {
		if s.ids, err = l.allRejected(ctx); err != nil {
			return err
		}
	}
	texts, written, err := e.encode(s.rows())
	if err != nil {
		return err
	}
	p.Stats[e.Name] = p.Stats[e.Name].plus(written)
	p.Cursor.Counts.Add(e.Name, s.counts.Plus(frame.Counts{Written: written.Rows}))
	for header, text := range texts {
		prefix := fmt.Sprintf("%s/%.4x-", e.dir, sha256.Sum256([]byte(header)))
		name := prefix + partName(p.Cursor.Part) + ".csv.gz"
		if _, begun := p.Files[name]; !begun {
			if err := l.writeHeader(ctx, l.folder.path(prefix+headerFile), header); err != nil {
				return err
			}
		}
		if p.Files[name], err = p.Files[name].extend(ctx, l.folder.fsys, l.folder.path(name), text); err != nil {
			return err
		}
	}
	return nil
}

const headerFile = "header.csv"

// writeHeader may do so while other parts write the same.
func (l *load) writeHeader(ctx context.Context, name, header string) error {
	fsys := l.folder.fsys
	if err := fsys.MakeDir(ctx, filesys.Dir(name), 0o755); err != nil {
		return err
	}
	return filesys.Put(ctx, fsys, filesys.Whole{Name: name, Content: []byte(header), Mode: 0o644})
}
