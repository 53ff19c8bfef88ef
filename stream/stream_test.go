package stream_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/app/server/servertest"
	"github.com/graphferry/graphferry/internal/dev/testserver"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/kafkasrc"
	"github.com/graphferry/graphferry/model"
	"github.com/graphferry/graphferry/neo4jsrc"
	"github.com/graphferry/graphferry/store"
	"github.com/graphferry/graphferry/stream"
	"github.com/graphferry/graphferry/xgtclient"
)

func (r *rig) intoNeo4j(statements ...string) {
	db, err := neo4jsrc.Open(r.Context(), neo4jsrc.Config{URI: testserver.EmptyNeo4j(r, testserver.Neo4j5, statements...).URL()})
	must(r, err)
	r.Cleanup(func() { db.Close() })
	r.target = db
}

func (r *rig) sameAs(rows frame.Source) {
	r.Helper()
	verdict, err := connector.Verify(r.Context(), r.model.Source(rows), r.target.(frame.Source), connector.Spool(store.Spool()))
	if must(r, err); !verdict.Same {
		r.Fatalf("the graphs differ: %+v", verdict)
	}
}

func TestTheExampleGivesOneGraphInAnyOrder(t *testing.T) {
	files, err := filesrc.Open(filesrc.Config{Path: "../examples/kafka"})
	must(t, err)
	p, c, e := "profiles", "companies", "employment"
	for i, order := range [][]string{{e, p, c}, {e, c, p}, {p, e, c}, {p, c, e}, {c, e, p}, {c, p, e}} {
		t.Run(fmt.Sprint(order), func(t *testing.T) {
			r := newRig(t, 2, example(t, "model.yaml"))
			if i%3 == 0 {
				r.intoNeo4j()
			}
			r.run(stream.Config{}, 0, 0)
			for _, topic := range order {
				messages := lines(example(t, topic+".jsonl"))
				r.send(topic, 1, messages[0])
				r.send(topic, 0, messages[1:]...)
				r.run(stream.Config{}, int64(len(messages)), 0)
			}
			r.answers("MATCH (p:Profile {age: 34})-[:WORKS_AT]->(c:Company) RETURN p.name, c.name, c.address",
				`["O'Neil \"Jr\"","Example & Sons","10 Harbour Lane"]`)
			r.sameAs(files)
			r.sameAs(r.cluster)
		})
	}
}

func TestTheModelReadsAMessagesKeyTimeAndPlace(t *testing.T) {
	r := newRig(t, 2, `
inputs:
  - table: clicks
    vertices:
      page: {label: Page, key: {id: $key}, properties: {url: url, at: $time, part: $partition, offset: $offset, topic: $topic}}`)
	at := time.Date(2026, 1, 31, 8, 0, 0, 5e6, time.UTC)
	r.send("clicks", 1, `{"url": "no key"}`)
	must(t, r.broker.Client.ProduceSync(t.Context(),
		&kgo.Record{Topic: "clicks", Partition: 1, Key: []byte("ä"), Timestamp: at, Value: []byte("\uFEFF" + `{"url": "/"}`)}).FirstErr())
	if report := r.run(stream.Config{}, 2, 0); report.Frames[0].Skipped != 1 {
		t.Errorf("got %+v, want the null key skipped", report.Frames[0])
	}
	r.answers("MATCH (p:Page) RETURN p.id, p.url, p.at, p.part, p.offset, p.topic", `["ä","/","2026-01-31T08:00:00.005Z",1,1,"clicks"]`)
}

func TestWhereAStreamStarts(t *testing.T) {
	day := func(n int) time.Time { return time.Now().Add(time.Duration(n-4) * time.Hour) }
	for name, tc := range map[string]struct {
		start kafkasrc.Start
		want  []string
	}{
		"the beginning": {kafkasrc.Start{}, []string{"[1]", "[2]", "[3]", "[4]", "[5]"}},
		"the end":       {kafkasrc.Start{End: true}, []string{"[4]", "[5]"}},
		"a time":        {kafkasrc.Start{Time: day(2).Add(-time.Minute)}, []string{"[2]", "[3]", "[4]", "[5]"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 2, calls)
			for n, partition := range []int32{0, 1, 1} {
				must(t, r.broker.Client.ProduceSync(t.Context(),
					&kgo.Record{Topic: "calls", Partition: partition, Timestamp: day(n + 1), Value: []byte(call(n + 1))}).FirstErr())
			}
			r.run(stream.Config{Start: tc.start}, int64(len(tc.want)-2), 0)
			must(t, r.broker.GrowTopic(t.Context(), "calls", 3))
			r.send("calls", 0, call(4))
			r.send("calls", 2, call(5))
			r.run(stream.Config{Start: tc.start}, 2, 0)
			r.answers(allCalls, tc.want...)
		})
	}
}

func TestFollowingMirrorsOffsetsAndFindsNewPartitions(t *testing.T) {
	r := newRig(t, 1, calls)
	status := r.follow(stream.Config{})
	r.send("calls", 0, call(1), "{", call(2))
	await(t, "three messages", func() bool { return status().Messages.Produced == 3 })
	r.answers(allCalls, "[1]", "[2]")
	must(t, r.broker.GrowTopic(t.Context(), "calls", 2))
	r.send("calls", 1, call(3))
	await(t, "the group's offsets", func() bool {
		offsets, _ := r.broker.Admin.FetchOffsets(t.Context(), status().Group)
		return offsets["calls"][0].At == 3 && offsets["calls"][1].At == 1
	})
	r.answers(allCalls, "[1]", "[2]", "[3]")
}

func TestOnlyCommittedTransactionsAreRead(t *testing.T) {
	r := newRig(t, 1, calls)
	producer, err := kgo.NewClient(kgo.SeedBrokers(r.broker.Address), kgo.TransactionalID("producer"), kgo.DefaultProduceTopic("calls"))
	must(t, err)
	defer producer.Close()
	for n, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		must(t, errors.Join(producer.BeginTransaction(), producer.ProduceSync(t.Context(), kgo.StringRecord(call(n))).FirstErr(),
			producer.EndTransaction(t.Context(), end)))
	}
	await(t, "the last marker", func() bool {
		extents, _ := r.cluster.Extents(t.Context(), "calls")
		return extents[journal.Partition{Topic: "calls"}].End == 6
	})
	r.run(stream.Config{}, 1, 0)
	r.answers(allCalls, "[1]")
}

func TestAGapStopsTheStream(t *testing.T) {
	r := newRig(t, 1, calls)
	r.send("calls", 0, call(0))
	r.run(stream.Config{}, 1, 0)
	r.send("calls", 0, callsFrom(1, 3)...)
	_, err := r.broker.Admin.DeleteRecords(t.Context(), kadm.Offsets{"calls": {0: {Topic: "calls", At: 3}}})
	must(t, err)
	r.fails(stream.Config{}, "topic calls, partition 0: offsets 1 to 2 were deleted", "--accept-gap")
	r.run(stream.Config{AcceptGap: true}, 1, 0)

	must(t, r.broker.CreateTopic(t.Context(), "calls", 1))
	r.send("calls", 0, callsFrom(4, 5)...)
	r.fails(stream.Config{}, "deleted and created again")
	r.run(stream.Config{AcceptGap: true}, 5, 0)
	r.answers(allCalls, "[0]", "[3]", "[4]", "[5]", "[6]", "[7]", "[8]")

	ended, reading := make(chan error), make(chan bool, 100)
	go func() {
		_, err := r.try(stream.Config{Follow: true, Progress: func(stream.Status) { reading <- true }})
		ended <- err
	}()
	<-reading
	must(t, r.broker.CreateTopic(t.Context(), "calls", 1))
	r.send("calls", 0, callsFrom(10, 9)...)
	if err := <-ended; !errors.Is(err, frame.ErrNotFound) {
		t.Fatalf("got %v for a topic that was created again while it was followed", err)
	}
	r.answers("MATCH ()-[c:CALLED]->() RETURN count(c)", "[7]")
}

func TestNoMessageIsReadTwiceOrSkippedForAChangeOfModel(t *testing.T) {
	r := newRig(t, 1, calls)
	r.send("calls", 0, call(1))
	r.run(stream.Config{}, 1, 0)
	r.fails(stream.Config{Name: "other"}, "the stream calls has read topic calls through this model")
	r.use(calls + "\n# changed")
	r.send("calls", 0, call(2))
	r.fails(stream.Config{}, "add --stream calls")
	r.run(stream.Config{Name: "calls"}, 1, 0)
	r.run(stream.Config{}, 0, 0)
	r.answers(allCalls, "[1]", "[2]")
	must(t, stream.Drop(t.Context(), r.store, "", "calls"))
	r.run(stream.Config{}, 2, 0)
}

func TestADroppedStreamDoesNotComeBack(t *testing.T) {
	r := newRig(t, 1, calls)
	r.send("calls", 0, call(1))
	ended := make(chan error)
	var read atomic.Int64
	go func() {
		_, err := r.try(stream.Config{Follow: true, Progress: func(s stream.Status) { read.Store(s.Messages.Produced) }})
		ended <- err
	}()
	await(t, "the message", func() bool { return read.Load() == 1 })
	must(t, stream.Drop(t.Context(), r.store, "", "calls"))
	r.send("calls", 0, `{"from": 1, "to": 2, "n": 2, "name": "a new column opens the feed again"}`)
	contains(t, fmt.Sprint(<-ended), "was dropped")
	r.answers(allCalls, "[1]")
}

func TestTargetsThatAreWrittenAlikeHaveGroupsOfTheirOwn(t *testing.T) {
	var groups []string
	for range 2 {
		newRig(t, 1, calls).run(stream.Config{Progress: func(s stream.Status) { groups = append(groups, s.Group) }}, 0, 0)
	}
	if groups[0] == groups[len(groups)-1] {
		t.Errorf("both have the group %s", groups[0])
	}
}

func TestADryRunShowsTheNextMessages(t *testing.T) {
	r := newRig(t, 1, calls)
	r.send("calls", 0, call(1))
	r.run(stream.Config{}, 1, 0)
	r.send("calls", 0, `{"from": 2, "to": 3, "n": 4, "name": "Bo"}`, `{"from": "x"}`, call(5))
	preview, err := stream.DryRun(t.Context(), r.cluster, r.model, r.store, stream.Config{}, 2)
	must(t, err)
	contains(t, fmt.Sprint(preview.Lag, preview.Messages),
		`3 [{topic calls, partition 0, offset 1 [(:Person {id: 2, name: "Bo"}) (:Person {id: 3}) (:Person {id: 2})-[:CALLED {n: 4}]->(:Person {id: 3})] }`,
		`{topic calls, partition 0, offset 2 [] from: "x" is not of type int, which is the type of the keys that it must match;`)
	r.answers(allCalls, "[1]")
}

func TestXGTWantsAtLeastOnce(t *testing.T) {
	r := newRig(t, 1, calls)
	client, err := xgtclient.Dial(t.Context(), xgtclient.Config{Address: servertest.Start(t).Address()})
	must(t, err)
	defer client.Close()
	r.target = client
	r.send("calls", 0, `{"from": 1, "to": 2, "n": 1, "name": "Ada"}`)
	r.fails(stream.Config{}, "--at-least-once")
	config := stream.Config{AtLeastOnce: true, MaxRejects: unlimited}
	r.run(config, 1, 0)
	r.send("calls", 0, `{"from": 1, "to": 3, "n": 2, "name": "Ada"}`, `{"from": 2, "to": 1, "n": 3, "name": "Bo"}`, `{"from": 3, "to": 1, "n": 4}`)
	r.run(config, 3, 1)
	contains(t, r.dead.String(), "offset 2", "cannot change a vertex")
	r.answers("MATCH (a)-[c:CALLED]->() RETURN a.name, c.n", `["Ada",1]`, `["Ada",2]`, `[null,4]`)
}

func TestADraftOfATopicLoadsAsItIs(t *testing.T) {
	r := newRig(t, 1, calls)
	r.send("calls", 0, call(1), call(1))
	draft, err := model.Draft(t.Context(), r.cluster, frame.Selection{Tables: []string{"calls"}})
	must(t, err)
	r.use(draft)
	r.run(stream.Config{}, 2, 0)
	r.answers("MATCH (c:Call) RETURN properties(c)", `[{"from":1,"n":1,"offset":0,"partition":0,"to":7}]`,
		`[{"from":1,"n":1,"offset":1,"partition":0,"to":7}]`)
}

func TestTheTargetsTypesDecide(t *testing.T) {
	r := newRig(t, 1, calls)
	people := frametest.Table("Person", frametest.Props{"id": "100", "name": "Ann"})
	people.Kind, people.Key, people.Labels, people.Common = frame.Vertex, []string{"id"}, []string{"Person"}, []string{"Person"}
	_, err := frametest.Write(t.Context(), memory.DefaultAllocator, r.store, frame.Plan{Mode: frame.Create}, frametest.Graph{people}, nil)
	must(t, err)
	r.send("calls", 0, `{"from": 100, "to": 1.1, "n": NaN}`, `{"from": "100", "to": 1.10, "n": 2}`)
	r.run(stream.Config{}, 2, 0)
	r.answers("MATCH (a)-[c]->(b) RETURN a.name, c.n, b.id", `["Ann","NaN","1.1"]`, `["Ann",2.0,"1.10"]`)
}

func TestALaterSpellingOfAKeyIsSetAside(t *testing.T) {
	r := newRig(t, 1, calls)
	r.send("calls", 0, `{"from": 1.1, "to": 1.2, "n": 1}`)
	r.run(stream.Config{}, 1, 0)
	r.send("calls", 0, `{"from": 1.10, "to": 1.2, "n": 2}`)
	r.run(stream.Config{MaxRejects: new(int64(1))}, 1, 1)
	r.answers("MATCH (a)-[c]->() RETURN a.id, c.n", `[1.1,1]`)
}
