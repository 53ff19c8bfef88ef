package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/dev/requesttest"
)

func TestFlagsReachEveryFieldOfARequest(t *testing.T) {
	f := &copyFlags{pairFlags: pairFlags{globals: newGlobals()}}
	err := f.command().ParseFlags(strings.Fields(`--source-namespace x --vertices x --edges x --tables x --key-only-ends --exclude x --where x:x
		--key x=x --sql x --param x=7 --param y=7.0 --param z=duration("P7D")
		--marker-labels x --frame-per-label --sample 7 --namespace x --mode replace --on-duplicate skip
		--on-missing skip --force --max-deletes 7% --index x=x --visible-only
		--keep-ids --rename x=x --rename-column x=x --map-columns x:x=x --as-vertices x=x
		--as-edges y=x(x)->x(x) --allow-loss x --max-rejects 7 --batch-size 7 --batch-bytes 7 --parallel 7 --max-rate 7 --retries 7
		--changed-by x=x --resume --afresh --exact`))
	if err != nil {
		t.Fatal(err)
	}
	got, _ := f.parse() // which no source could be asked
	want := requesttest.FullRequest()
	want.AsEdges = map[string][]frame.End{"y": slices.Repeat(want.AsEdges["x"], 2)}
	// Views is for inspect, the stall limit is every command's, and every copy can be resumed.
	want.Selection.Views, want.StallLimit, want.Resumable, want.FirstPause = false, nil, false, connector.DefaultPause
	if missing := requesttest.Differences(got, want); missing != nil {
		t.Errorf("no flag sets %v", missing)
	}
}
