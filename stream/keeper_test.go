package stream_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/app/server/streams"
	"github.com/graphferry/graphferry/internal/dev/testserver"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/kafkasrc"
	"github.com/graphferry/graphferry/store"
	"github.com/graphferry/graphferry/stream"
)

// keeping is a rig for topics of changes.
type keeping struct {
	*rig
	config stream.Config
	state  string
	last   stream.Report
}

func newKeeping(t *testing.T, partitions int, text string) *keeping {
	k := &keeping{rig: newRig(t, partitions, text), state: t.TempDir()}
	k.config = stream.Config{Name: "kept", Mirrors: store.Mirrors(k.state), Spool: store.Spool()}
	return k
}

func (r *rig) useRegistry(url string) {
	var err error
	r.cluster.Close()
	r.cluster, err = kafkasrc.Open(r.Context(), kafkasrc.Config{Brokers: []string{r.broker.Address}, Registry: kafkasrc.Registry{URL: url}})
	must(r, err)
}

// put sends pairs of a key and a value to the model's first topic. An empty one is none.
func (k *keeping) put(partition int, pairs ...string) {
	k.Helper()
	var records []*kgo.Record
	for i := 0; i < len(pairs); i += 2 {
		r := &kgo.Record{Topic: k.model.Topics()[0].Name, Partition: int32(partition)}
		if pairs[i] != "" {
			r.Key = []byte(pairs[i])
		}
		if pairs[i+1] != "" {
			r.Value = []byte(pairs[i+1])
		}
		records = append(records, r)
	}
	produce(k, k.broker, records...)
}

func (k *keeping) catchUp(notes ...string) {
	k.Helper()
	var err error
	k.last, err = k.try(k.config)
	must(k, err)
	contains(k, fmt.Sprint(k.last.Notes), notes...)
}

func (k *keeping) mustNotCompare() {
	k.Helper()
	if strings.Contains(fmt.Sprint(k.last.Notes), "compared again") {
		k.Fatal(k.last.Notes)
	}
}

func (k *keeping) steps(query string, want ...string) {
	k.Helper()
	k.catchUp()
	k.mustNotCompare()
	k.answers(query, want...)
}

const (
	people = `inputs:
  - table: people
    changes: keyed
    vertices:
      p: {label: Person, key: {id: $key}, properties: [name]}
      c: {label: City, key: {name: city}}
    edges: [{type: IN, from: p, to: c}]`
	homes = "MATCH (p:Person)-[:IN]->(c) RETURN p.id, p.name, c.name"
	names = "MATCH (p:Person) RETURN p.id, p.name"
)

func TestKeyedTopic(t *testing.T) {
	k := newKeeping(t, 2, people)
	k.catchUp()
	k.put(0, "a", `{"name": "Al", "city": "Oslo"}`, "a", `{"name": "Ada", "city": "Oslo"}`, "x", `{"name": "X", "city": null}`, "x", "")
	k.put(1, "b", `{"name": null, "city": "Rome"}`)
	k.steps(homes, `["a","Ada","Oslo"]`, `["b",null,"Rome"]`)

	k.put(0, "a", `{"city": "Bern"}`, "never", "")
	k.put(1, "b", "", "b", `{"name": "Bo", "city": "Bern"}`)
	k.steps(homes, `["a",null,"Bern"]`, `["b","Bo","Bern"]`)
	k.answers("MATCH (c:City) RETURN c.name", `["Bern"]`)
	if k.last.Messages != (frame.Counts{Produced: 4, Written: 4}) || k.last.Changes[1] != (connector.Change{Frame: "City", Added: 1, Deleted: 2}) {
		t.Errorf("got %+v and %+v", k.last.Messages, k.last.Changes)
	}

	// A key's older messages are in another partition, which is read later.
	k.put(1, "a", "")
	k.catchUp()
	produce(t, k.broker, &kgo.Record{Topic: "people", Key: []byte("a"), Value: []byte(`{"name": "old"}`), Timestamp: time.Now().Add(-time.Hour)})
	k.steps(names, `["b","Bo"]`)
}

func TestBadChangesStopTheStreamOrAreSetAside(t *testing.T) {
	k := newKeeping(t, 1, people)
	k.put(0, "a", `{"name": "Ada", "city": "Oslo"}`, "b", `{"name": "Bo", "city": "Oslo"}`, "c", `{"name": "Cy", "city": "Oslo"}`)
	k.catchUp()
	k.put(0, "a", `{"name": 7}`, "b", "garbage", "", `{"name": "nobody"}`)
	following := k.config
	following.Follow = true
	k.fails(following, "offset 4", "not JSON", "--max-rejects")
	k.answers(names, `["a","Ada"]`, `["b","Bo"]`, `["c","Cy"]`)

	k.config.MaxRejects = unlimited
	k.steps(names, `["c","Cy"]`)
	if contains(t, k.dead.String(), "7 is not of type text", "garbage", "it has no key"); k.last.Messages.Rejected != 3 {
		t.Errorf("got %+v", k.last.Messages)
	}

	// A model that takes the row brings it back.
	k.config.MaxRejects = nil
	k.use(strings.Replace(people, "[name]", "{name: {field: name, type: text}}", 1))
	k.catchUp("the model has changed")
	k.answers(names, `["a","7"]`, `["c","Cy"]`)
}

func (k *keeping) dropMessages(before int64) {
	var offsets kadm.Offsets
	offsets.AddOffset(k.model.Topics()[0].Name, 0, before, -1)
	_, err := k.broker.Admin.DeleteRecords(k.Context(), offsets)
	must(k, err)
}

func TestKeptGraphHealsItselfOrStops(t *testing.T) {
	k := newKeeping(t, 1, people)
	k.put(0, "a", `{"name": "Ada", "city": "Oslo", "age": 36}`, "b", `{"name": "Bo", "city": "Rome", "age": 5}`)
	k.catchUp()

	must(t, os.RemoveAll(k.state))
	k.put(0, "b", "")
	k.catchUp("is lost")
	k.answers(homes, `["a","Ada","Oslo"]`)

	// The mirror has all that a changed model needs, when Kafka no longer does.
	k.dropMessages(3)
	k.use(strings.Replace(people, "[name]", "[age]", 1))
	k.catchUp("the model has changed")
	k.answers("MATCH (p:Person) RETURN properties(p)", `[{"age":36,"id":"a"}]`)

	must(t, os.RemoveAll(k.state))
	k.put(0, "c", `{"age": 1, "city": "Bern"}`)
	k.fails(k.config, "offsets 0 to 2 were deleted", "--accept-gap")
	k.answers("MATCH (p:Person) RETURN p.id", `["a"]`)
	k.config.AcceptGap = true
	k.catchUp("rows may be missing")
	k.answers("MATCH (p:Person) RETURN p.id", `["c"]`)

	must(t, k.broker.CreateTopic(t.Context(), "people", 1))
	k.put(0, "d", `{"age": 2, "city": "Bern"}`)
	k.catchUp("deleted and created again")
	k.answers("MATCH (p:Person) RETURN p.id", `["d"]`)

	_, err := stream.Remove(t.Context(), k.target, stream.Removal{Name: "kept", Mirrors: k.config.Mirrors})
	if _, there := os.Stat(k.state); err != nil || there == nil {
		t.Errorf("the mirror is still there: %v", err)
	}
}

func TestChangesIntoSQLThatOthersMeddleWith(t *testing.T) {
	k, db := newKeeping(t, 1, people), testserver.EmptyPostgres(t)
	to, err := endpoint.Open(t.Context(), db.URL(), endpoint.Write)
	must(t, err)
	defer to.Close()
	k.target, err = to.Sink()
	must(t, err)
	has := func(want string) {
		t.Helper()
		if got := db.Must(t, `SELECT string_agg(id || name, ' ' ORDER BY id) FROM "Person"`); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	k.put(0, "a", `{"name": "Ada", "city": "Oslo"}`, "b", `{"name": "Bo"}`, "c", `{"name": "Cy"}`)
	k.catchUp()
	k.put(0, "a", `{"name": "Al"}`)
	k.catchUp()
	k.mustNotCompare()
	has("aAl bBo cCy")

	db.Must(t, `DELETE FROM "Person" WHERE id <> 'a'`)
	k.put(0, "b", "")
	k.catchUp("someone else")
	has("aAl cCy")

	k.put(0, "c", `{"name": "\u0000"}`)
	k.fails(k.config, "nul")
	k.put(0, "c", `{"name": "Cyd"}`)
	k.catchUp()
	has("aAl cCyd")
}

func TestWhatCannotTakeChangesSaysSo(t *testing.T) {
	k := newKeeping(t, 1, people)
	k.put(0, "a", `{"name": "Ada", "city": "Oslo"}`, "a", "")
	_, err := connector.Copy(t.Context(), k.model.Source(k.cluster), k.target)
	contains(t, fmt.Sprint(err), "model.yaml:2", "only a stream")
	k.fails(stream.Config{}, "set Mirrors")
	k.fails(stream.Config{Start: journal.Start{End: true}}, "leave out --from")

	preview, err := stream.DryRun(t.Context(), k.cluster, k.model, k.target, k.config, 3)
	must(t, err)
	contains(t, fmt.Sprint(preview.Messages), `(:Person {id: "a", name: "Ada"})`, "deletes the row")

	k.catchUp()
	k.use(strings.Replace(people, "changes: keyed", "topic: people", 1))
	k.fails(k.config, `cannot have "changes" added`)
}

func change(op, after string, more ...string) string {
	return fmt.Sprintf(`{"op": %q, "after": %s%s}`, op, after, strings.Join(more, ""))
}

func TestEventsThatDoNotSayEnough(t *testing.T) {
	const wrapped = `{"schema": {"type": "struct", "name": "t.Envelope", "fields": [{"field": "after", "type": "struct", "fields": [` +
		`{"field": "id", "type": "int32"}, {"field": "v", %s}]}]}, "payload": {"op": "c", "after": {"id": 1, "v": %s}}}`
	k := newKeeping(t, 1, "inputs: [{table: t, vertices: {v: {label: V, key: [id]}}}]")
	for i, c := range []struct{ types, field, message, want string }{
		{"", "v", change("c", `{"id": 1, "v": 19000}`), `give the input "types: {v: …}"`},
		{"", "{v: {field: v, type: date}}", change("c", `{"id": 1, "V": 19000}`), `{id: 1, v: "2022-01-08"}`},
		{"", "{v: {field: v, type: localdatetime}}", change("c", `{"id": 1, "v": 19000}`), "localdatetime(ms), localdatetime(us) or"},
		{"", "{v: {field: v, type: localdatetime, format: unix_ms}}", change("c", `{"id": 1, "v": 1500}`), "1970-01-01T00:00:01.5"},
		{"v: localdatetime(ns)", "v", change("c", `{"id": 1, "v": -1}`), "1969-12-31T23:59:59.999999999"},
		{"v: localtime(ms)", "v", change("c", `{"id": 1, "v": 86400000}`), "is not of type localtime"},
		{`v: "decimal(9,2)"`, "v", change("c", `{"id": 1, "v": "12.50"}`), "v: 12.50"},
		{`v: "decimal(9,0)"`, "v", change("c", `{"id": 1, "v": "1234"}`), "may be digits or base64"},
		{"v: int", "v", change("c", `{"id": 1, "w": 1}`), `no column named "v"`},
		{"v: int", "v", `{"id": 1, "v": 1}`, `write "changes: keyed"`},
		{"v: int", "v", change("x", "null"), `its op is "x"`},
		{"", "v", fmt.Sprintf(wrapped, `"type": "int64", "name": "io.debezium.time.MicroDuration"`, "5"), "interval.handling.mode"},
		{"v: duration(us)", "v", fmt.Sprintf(wrapped, `"type": "int64", "name": "io.debezium.time.MicroDuration"`, "5"), "PT0.000005S"},
		{"", "v", fmt.Sprintf(wrapped, `"type": "int64", "name": "io.debezium.time.NanoTime"`, "5"), "00:00:00.000000005"},
		{"", "v", fmt.Sprintf(wrapped, `"type": "bytes", "name": "io.debezium.data.Bits"`, `"AQ=="`), "writes it as io.debezium.data.Bits"},
	} {
		const text = "inputs: [{table: t, changes: debezium, types: {id: int, %s}, vertices: {v: {label: V, key: [id], properties: [%s]}}}]"
		k.use(fmt.Sprintf(text, c.types, c.field))
		k.dropMessages(int64(i))
		k.put(0, `{"id": 1}`, c.message)
		preview, err := stream.DryRun(t.Context(), k.cluster, k.model, k.target, k.config, 1)
		must(t, err)
		contains(t, fmt.Sprint(preview.Messages), c.want)
	}
}

const things = `inputs:
  - {table: things, changes: debezium, types: {id: int, body: text}, vertices: {t: {label: Thing, key: [id], properties: [body]}}}`

func TestUnavailableValueWithNoEarlierRow(t *testing.T) {
	k := newKeeping(t, 1, things)
	k.put(0, "1", change("u", `{"id": 1, "body": "__debezium_unavailable_value"}`), "", change("c", `{"id": 2}`))
	k.fails(k.config, "it has no key: give the table a primary key")
	k.config.MaxRejects = new(int64(1))
	k.fails(k.config, "offset 0", "REPLICA IDENTITY FULL")
	k.put(0, "1", change("r", `{"id": 1, "body": "whole"}`))
	k.steps("MATCH (t:Thing) RETURN t.body", `["whole"]`)
}

func TestTruncationAmongPartitions(t *testing.T) {
	k, all := newKeeping(t, 2, things), "MATCH (t:Thing) RETURN t.id"
	thing := func(partition, id, at int) {
		k.put(partition, fmt.Sprint(id), change("c", fmt.Sprintf(`{"id": %d, "body": ""}`, id), fmt.Sprint(`, "ts_ms": `, at)))
	}
	k.catchUp("no vertex yet")
	thing(0, 1, 10)
	thing(1, 2, 11)
	thing(1, 3, 30)
	k.catchUp()
	k.put(0, "", change("t", "null", `, "ts_ms": 20`))
	thing(0, 4, 20)
	k.catchUp("was truncated")
	k.answers(all, "[3]", "[4]")
	thing(1, 5, 12)
	k.steps(all, "[3]", "[4]")
	thing(1, 6, 20)
	k.fails(k.config, "their order is unknown")
}

func TestUnfinishedSnapshotTakesNothingFromAGraph(t *testing.T) {
	k, all := newKeeping(t, 1, things), "MATCH (t:Thing) RETURN t.id"
	snapshot := func(id int, place string) {
		k.put(0, fmt.Sprint(id), change("r", fmt.Sprintf(`{"id": %d, "body": ""}`, id), fmt.Sprintf(`, "source": {"snapshot": %q}`, place)))
	}
	snapshot(1, "first")
	snapshot(2, "true")
	k.steps(all, "[1]", "[2]")
	must(t, stream.Drop(t.Context(), k.target, "", "kept"))
	must(t, k.broker.CreateTopic(t.Context(), "things", 1))
	snapshot(1, "first")
	k.fails(k.config, "has not finished its snapshot")
	forced := k.config
	forced.Force = true
	k.fails(forced, "has not finished its snapshot")
	snapshot(2, "last")
	if k.steps(all, "[1]", "[2]"); k.last.Changes[0] != (connector.Change{Frame: "Thing", Unchanged: 2}) {
		t.Errorf("got %+v", k.last.Changes)
	}
}

func TestChildBeforeItsParentAndOrderOfKeys(t *testing.T) {
	k, p := newKeeping(t, 2, asChanges(shopModel, "early", nil)), &publisher{prefix: "early", wrapped: true, partitions: 2}
	customer := func(id, zone int) *kgo.Record {
		return p.event("customer", "c", id, row{"id": id, "name": nil, "city": "Oslo", "zone": zone, "vip": nil})
	}
	const rented = "MATCH (c)-[:RENTED]->(f) RETURN c.id, f.title"
	produce(t, k.broker, p.event("rental", "c", 1, row{"id": 1, "customer_id": 10, "film": "Up", "note": nil, "days": 1}))
	k.catchUp("wait for a missing vertex: 2")
	k.answers(rented)
	produce(t, k.broker, customer(10, 1), customer(9, 2), customer(-11, 3))
	k.steps(rented, `[10,"Up"]`)
	k.answers("MATCH (c:City) RETURN c.zone", "[1]")
}

func TestChangesBesideEvents(t *testing.T) {
	k := newKeeping(t, 1, people+`
  - table: rings
    vertices: {a: {label: Person, key: {id: from}, missing: reject}, b: {label: Person, key: {id: to}, missing: reject}}
    edges: [{type: RANG, from: a, to: b}]`)
	const rings = "MATCH ()-[r:RANG]->() RETURN count(r)"
	k.send("rings", 0, `{"from": "a", "to": "b"}`, `{"from": "a", "to": "b"}`)
	k.put(0, "a", `{"name": "Ada", "city": null}`, "b", `{"name": "Bo"}`)
	k.steps(rings, "[2]")
	k.put(0, "b", "")
	k.steps(rings, "[0]")
}

func TestChangesWithinServe(t *testing.T) {
	k, dir := newKeeping(t, 1, people), t.TempDir()
	served, err := store.Open(t.Context(), filepath.Join(dir, "served.duckdb"))
	must(t, err)
	defer served.Close()
	var opener endpoint.Opener
	must(t, endpoint.ParseYAML("saved", []byte("kafka: "+k.broker.URL()), &opener.Saved))
	registry, err := streams.Open(t.Context(), streams.Host{Store: served, Opener: opener, Log: slog.Default()})
	must(t, err)
	defer registry.Close()
	k.target = served
	reads := func(messages int64) {
		await(t, "the stream", func() bool { v := registry.Views()[0]; return v.State == streams.Running && v.Messages == messages })
	}
	k.put(0, "a", `{"name": "Ada", "city": "Oslo"}`, "b", `{"name": "Bo", "city": "Oslo"}`)
	definition := streams.Definition{Source: "kafka", Model: "m", ModelText: people, Config: stream.Config{Name: "kept"}}
	must(t, registry.Create(t.Context(), definition, false))
	must(t, registry.Start(t.Context(), "kept", false))
	reads(2)
	k.put(0, "a", "")
	reads(3)
	k.answers(homes, `["b","Bo","Oslo"]`)
	must(t, registry.Drop(t.Context(), "kept", false))
	if _, err := os.Stat(filepath.Join(dir, "served.duckdb.mirrors")); err == nil {
		t.Error("the mirror is still there")
	}
}
