package stream_test

import (
	"crypto/rand"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/stream"
)

func TestBadMessagesAreSetAsideWhole(t *testing.T) {
	r := newRig(t, 1, calls)
	large := `{"from": 1, "to": 2, "n": 0, "pad": "` + strings.Repeat("x", journal.MaxMessageBytes) + `"}`
	r.send("calls", 0, call(1), `{"from": 1, "to": 2, "n": 7`, `{"from": 1, "to": 2, "n": "8"}`, "\xff\xfe", "[]", "", large,
		`{"from": 3, "to": 4, "n": 2, "new": true}`)
	must(t, r.broker.Client.ProduceSync(t.Context(),
		&kgo.Record{Topic: "calls", Key: []byte{0xff}, Headers: []kgo.RecordHeader{{Key: "a", Value: []byte("b")}}}).FirstErr())
	r.fails(stream.Config{}, "topic calls, partition 0, offset 1", "--max-rejects")
	r.fails(stream.Config{MaxRejects: new(int64(3))}, "offset 4", "more than the 3")
	r.run(stream.Config{MaxRejects: unlimited}, 9, 7)
	r.answers(allCalls, "[1]", "[2]")
	letters := lines(r.dead.String())
	for i, says := range [][]string{
		{`offset 1"`, `"text":"{\"from\": 1, \"to\": 2, \"n\": 7"`}, {`n: \"8\" is not of type int`}, {"not UTF-8",
			`"$bytes":"//4="`}, {"not a JSON object"}, {`"$offset":5`},
		{"larger than 16 MiB", large[40 : len(large)-2]}, {"tombstone", `"$key":"/w=="`, `"$headers":[["YQ==","Yg=="]]`},
	} {
		contains(t, letters[i], says...)
	}

	mended := filepath.Join(t.TempDir(), "rejects.jsonl")
	must(t, os.WriteFile(mended, []byte(strings.NewReplacer(`7"`, `7}"`, `\"8\"}`, `8}`).Replace(letters[0]+"\n"+letters[1])), 0o600))
	rejects, err := filesrc.Open(filesrc.Config{Path: mended})
	must(t, err)
	_, err = connector.Copy(t.Context(), r.model.Source(rejects), r.store, connector.Mode(frame.Append))
	must(t, err)
	r.send("calls", 0, call(3))
	r.run(stream.Config{}, 1, 0)
	r.answers(allCalls, "[1]", "[2]", "[3]", "[7]", "[8]")
}

func TestDeadLettersGoToATopic(t *testing.T) {
	r := newRig(t, 1, calls)
	r.send("calls", 0, call(1), "\x00avro")
	r.fails(stream.Config{DeadLetterTopic: "calls"}, "its own dead letters")
	r.fails(stream.Config{DeadLetterTopic: "nowhere"}, `no topic named "nowhere"`)
	_, err := r.broker.Admin.CreateTopic(t.Context(), 1, 1, map[string]*string{"max.message.bytes": new("300000")}, "dead")
	must(t, err)
	await(t, "the topic", func() bool { _, err := r.cluster.Extents(t.Context(), "dead"); return err == nil })
	noise := make([]byte, 400_000)
	rand.Read(noise)
	r.send("calls", 0, string(noise))
	r.run(stream.Config{DeadLetterTopic: "dead"}, 3, 2)
	contains(t, r.dead.String(), "offset 2", base64.StdEncoding.EncodeToString(noise))
	reader, err := kgo.NewClient(kgo.SeedBrokers(r.broker.Address), kgo.ConsumeTopics("dead"))
	must(t, err)
	defer reader.Close()
	letter, headers := reader.PollFetches(t.Context()).Records()[0], ""
	for _, header := range letter.Headers {
		headers += header.Key + "=" + string(header.Value) + " "
	}
	contains(t, string(letter.Value)+headers, "\x00avrographferry.reason=", "schema registry",
		"graphferry.topic=calls graphferry.partition=0 graphferry.offset=1")
}

func TestAMostlyBadBatchStopsAStreamThatFollows(t *testing.T) {
	r := newRig(t, 1, calls)
	r.send("calls", 0, call(1))
	r.run(stream.Config{}, 1, 0)
	r.send("calls", 0, append(slices.Repeat([]string{`{"from": 1, "to": 2, "n": true}`}, stream.FewBad+1), call(2))...)
	r.fails(stream.Config{Follow: true}, "21 of 22 messages were rejected, so the model may be wrong", "true is not of type int")
	if r.dead.Len() > 0 {
		t.Errorf("it set aside %s", r.dead.String())
	}
	r.run(stream.Config{MaxRejects: unlimited}, 22, 21)
}

func TestABadStartOfAGoodBatchIsSetAside(t *testing.T) {
	r := newRig(t, 1, strings.Replace(calls, "key: {id: to}", "key: {id: to}, missing: reject", 1))
	r.send("calls", 0, slices.Concat(slices.Repeat([]string{`{"from": 1, "to": 2, "n": 1}`}, 25),
		slices.Repeat([]string{`{"from": 1, "to": 1, "n": 1}`}, 30))...)
	must(t, r.broker.CreateTopic(t.Context(), "refused", 1))
	r.run(stream.Config{DeadLetterTopic: "refused"}, 55, 25)
}

func TestAMisspeltFieldLosesNothing(t *testing.T) {
	r := newRig(t, 1, strings.Replace(calls, "id: to}", "id: too}", 1))
	r.send("calls", 0, call(1))
	r.fails(stream.Config{}, `model.yaml:6:`, `did you mean "to"?`)
	status := r.follow(stream.Config{})
	await(t, "the message", func() bool { return status().Messages.Rejected == 1 })
	contains(t, status().LastReject+status().Notes[0], "too: no message has had this field", `did you mean "to"?`)
}

func TestWhatTheTargetRefusesIsFoundAmongGoodMessages(t *testing.T) {
	for name, tc := range map[string]struct {
		model, bad, says string
		neo4j            bool
	}{
		"a missing end": {strings.Replace(calls, "key: {id: to}", "key: {id: to}, missing: reject", 1), `{"from": 7, "to": 99, "n": 0}`,
			"its target is target_id=99, but there is no", false},
		"a list with a null": {calls, `{"from": 7, "to": 1, "n": 0, "name": ["a", null]}`, "null", true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 2, tc.model)
			if tc.neo4j {
				r.intoNeo4j()
			}
			r.send("calls", 0, `{"from": 1, "to": 1, "n": 1}`, "bad", tc.bad, `{"from": 2, "to": 1, "n": 2}`)
			r.send("calls", 1, `{"from": 3, "to": 3, "n": 3}`)
			r.run(stream.Config{MaxRejects: unlimited}, 5, 2)
			if letters := lines(r.dead.String()); len(letters) != 2 || !strings.Contains(letters[1], tc.says) {
				t.Errorf("got the dead letters %q", letters)
			}
			r.answers("MATCH (p:Person)-[c]->() RETURN p.id, c.n", "[1,1]", "[2,2]", "[3,3]")
			r.answers("MATCH (p:Person) RETURN count(p)", "[3]")
		})
	}
}

func TestFieldsAreTypedAsTheyAppear(t *testing.T) {
	const events = `
inputs:
  - table: events
    vertices:
      user: {label: User, key: [id], properties: [score, tags, {seen: {field: seen, type: datetime, optional: true}}], latest_by: at}
      boss: {label: Boss, key: {id: boss}}
    edges:
      - {type: {field: kind}, from: user, to: boss}`
	for _, target := range []string{"store", "Neo4j"} {
		t.Run(target, func(t *testing.T) {
			r := newRig(t, 1, events)
			if target == "Neo4j" {
				r.intoNeo4j()
			}
			for _, step := range []struct {
				rejected int64
				messages []string
			}{
				{1, []string{`{"id": {}, "score": null, "tags": [], "at": null, "boss": null, "kind": null}`, `{"id": 1, "tags": []}`, `{"id": 2}`}},
				{0, []string{`{"id": 1, "score": 10, "at": 5, "seen": "2026-01-31T08:00:00Z"}`, `{"id": 1, "score": 9, "at": 4, "boss": 7, "kind": "LIKES"}`}},
				{0, []string{`{"id": 2, "seen": "2026-01-31T08:00:00.000000001+05:30", "score": 0.5, "tags": [1], "boss": 7, "kind": "FEARS"}`,
					`{"id": 1, "score": 8, "at": 3}`}},
				{2, []string{`{"id": 1, "score": "high"}`, `{"id": 1.5}`}},
				{1, []string{`{"id": 3, "tags": [1.5]}`, `{"id": 3, "tags": [true, "a"]}`}},
			} {
				r.send("events", 0, step.messages...)
				r.run(stream.Config{MaxRejects: unlimited}, int64(len(step.messages)), step.rejected)
			}
			r.answers("MATCH (u:User)-[e]->(b:Boss) RETURN u.id, u.score, u.tags, type(e), b.id, u.seen",
				`[1,10,[],"LIKES",7,"2026-01-31T08:00:00Z"]`, `[2,0.5,[1],"FEARS",7,"2026-01-31T08:00:00.000000001+05:30"]`)
		})
	}
}
