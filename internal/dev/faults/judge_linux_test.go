package faults

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
)

// outcome is how a run came to its end.
type outcome string

const (
	missed   outcome = "Missed"
	rodeOut  outcome = "Went on"
	resumed  outcome = "Resumed"
	repeated outcome = "Run again"
	// landed is a command that ended after its commit, so that nothing was left to do.
	landed outcome = "Had landed"
	// stated is a target that cannot roll back or resume, left with a part of an append.
	stated outcome = "Left in part"
	failed outcome = "Failed"
)

// judge checks how the disturbed command ended, and does what a user would do next.
func (r *run) judge(ended result) outcome {
	if ended.code != 0 && (r.fault != kill || ended.code != -1) {
		r.wantClearError(ended)
	}
	if r.command != "copy" {
		return r.judgeReading(ended)
	}
	how := rodeOut
	if ended.code != 0 {
		how = r.finish(ended)
	}
	if how == stated {
		return how
	} else if r.streams() {
		r.dropStream()
	}
	frametest.EqualLines(r, r.read(), after(r.mode).Lines())
	if verdict := r.plainly("verify", r.suite.expected(r.T, r.mode), r.ends[target].direct()); verdict.code != 0 {
		r.Error("the target does not pass verify")
	}
	// What a kill leaves after the commit, or in a spool that has no name, no later run knows of.
	spools, _ := os.ReadDir(r.temp)
	named := strings.Contains(ended.stdout, "are left over") // by a copy that the fault met after its commit
	if litter := r.ends[target].litter(); (len(litter) > 0 && !named || len(spools) > 0) && r.fault != kill {
		r.Errorf("the copy has left %v and %v behind", litter, spools)
	}
	return how
}

// unclear finds what a user should never be shown.
var unclear = regexp.MustCompile(`goroutine \d|panic|context canceled|deadline exceeded|%!|gave no reason`)

// message is a command's error, without the command that it suggests.
func (r result) message() string {
	_, message, _ := strings.Cut(r.stderr, "graphferry: ")
	message, _, _ = strings.Cut(message, "To go on from here")
	return message
}

func (r *run) namesCause(ended result) bool {
	cause := r.fault.cause
	if r.fault.downs(r.scenario) { // a server may die of a full disk before it has said a word
		cause += "|" + connectionCause
	}
	return cause != "" && regexp.MustCompile(cause).MatchString(ended.message())
}

func (r *run) wantClearError(ended result) {
	// On a busy machine, any server may be silent for as long as the short limit of these runs.
	starved := strings.Contains(ended.message(), frame.ErrStalled.Error())
	if ended.code != 1 || unclear.MatchString(ended.stderr) || !r.namesCause(ended) && !starved {
		r.Error("the error does not name its cause clearly")
	}
}

// judgeReading is for verify and query, which may fail but never give a wrong answer.
func (r *run) judgeReading(ended result) outcome {
	how := rodeOut
	if ended.code != 0 {
		how, ended = repeated, r.plainly(r.arguments(false)...)
	}
	if names := strings.Count(ended.stdout, "persön"); ended.code != 0 || r.command == "query" && names != len(copied)*peopleInTown {
		r.Error("the answer is wrong")
	}
	return how
}

// admits finds the words by which an error says that the target is not as it was.
var admits = regexp.MustCompile(`stays in Neo4j|Neo4j is left between|Neo4j has the new graph|cannot roll a load back|` +
	`may have the load|have the new rows`)

// finish checks that the earlier data is whole, and finishes the copy.
func (r *run) finish(ended result) outcome {
	if r.streams() {
		return r.finishStream()
	}
	was, wanted, now := before(r.mode).Lines(), after(r.mode).Lines(), r.settledRead()
	untouched, done := slices.Equal(now, was), slices.Equal(now, wanted)
	if !untouched && ended.code != -1 && !admits.MatchString(ended.stderr) {
		r.Error("the target has changed, and the error does not say so")
	}
	if r.sawPart = !untouched && !done; r.sawPart {
		r.wantWhole(was, wanted, now)
	}
	again := r.arguments(false)
	switch offered := strings.Contains(ended.stderr, "--resume"); {
	case offered || ended.code == -1 && !r.target.noResume:
		resuming := r.plainly(append(again, "--resume")...)
		switch {
		case resuming.code == 0 && strings.Contains(resuming.stderr, "Resuming"):
			return resumed
		case resuming.code == 0:
			return repeated
		case (ended.code == -1 || admits.MatchString(ended.stderr)) && slices.Equal(r.read(), wanted):
			return landed
		case untouched && strings.Contains(resuming.stderr, "cannot go on from there"): // in a table with no key
		case !strings.Contains(resuming.stderr, "nothing to resume"):
			r.Fatal("the copy cannot be resumed")
		}
	case done && r.mode != frame.Replace:
		return landed
	case !untouched && r.target.noResume && r.mode == frame.Append:
		return stated
	case r.target.noResume && r.mode == frame.Append && strings.Contains(ended.stderr, "may have been stored"): // and was not, as a user would find
		again = append(again, "--afresh")
	case r.target.noResume && r.mode == frame.Create && (ended.code == -1 || admits.MatchString(ended.stderr)):
		again = append(again, "--mode", "replace")
	}
	if r.plainly(again...).code != 0 {
		r.Fatal("the copy cannot be run again")
	}
	return repeated
}

// wantWhole is for a target that holds a part of the copy. All that the copy does not change must be there.
func (r *run) wantWhole(was, wanted, now []string) {
	// MariaDB swaps the tables that change shape just after the commit, and --resume does so if nothing else has.
	if slices.Equal(now, []string{notInPlace}) {
		return
	} else if !r.target.inPart {
		r.Error("the target holds neither the earlier graph nor the new one")
		frametest.EqualLines(r, now, was)
	}
	r.wantLines(slices.DeleteFunc(slices.Clone(was), func(line string) bool { return !slices.Contains(wanted, line) }), now)
}

func (r *run) wantLines(kept, now []string) {
	for _, line := range kept {
		if !slices.Contains(now, line) {
			r.Fatalf("the target has lost %s", line)
		}
	}
}

func (r *run) read() []string {
	lines, err := read(r.Context(), r.ends[target].direct())
	must(r.T, err)
	return lines
}

// notInPlace is what a reader is told of a load that has committed, and has tables yet to swap.
const notInPlace = "not all in place"

// settledRead gives a server the time to finish what its client sent last.
func (r *run) settledRead() (lines []string) {
	var err error
	for tries := range 20 {
		previous := lines
		if lines, err = read(r.Context(), r.ends[target].direct()); !r.target.served || err == nil && slices.Equal(lines, previous) {
			break
		}
		time.Sleep(time.Duration(tries+1) * 50 * time.Millisecond)
	}
	if err != nil && strings.Contains(err.Error(), notInPlace) {
		return []string{notInPlace}
	}
	must(r.T, err)
	return lines
}
