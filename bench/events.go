package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

func init() { suites["events"] = raceEvents }

const eventsModel = "examples/events/model.yaml"

// raceEvents times JSON Lines through a model into a store file, against SQL that builds the same graph.
func raceEvents(ctx context.Context, b *bench) error {
	count, sql := b.scaled(1_000_000), filepath.Join(b.dir, "eventsql")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", sql, "./bench/peers/eventsql").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	few, many := filepath.Join(b.dir, "events.jsonl"), filepath.Join(b.dir, "many.jsonl")
	defer os.Remove(many)
	rows, err := writeEvents(few, count)
	if err != nil {
		return err
	}
	contenders := []contender{b.loadsEvents("graphferry, through a model", few, rows), {name: "DuckDB, hand-written SQL", run: func(ctx context.Context) (lap, error) {
		if err := os.RemoveAll(b.storePath()); err != nil {
			return lap{}, err
		}
		var counted struct{ Rows int }
		l, err := timed(ctx, &counted, sql, few, b.storePath())
		return l, arrived(counted.Rows, rows, err)
	}}}
	if !b.quick {
		if rows, err := writeEvents(many, 10*count); err == nil {
			contenders = append(contenders, once(b.loadsEvents("graphferry, ten times the events", many, rows)))
		} else {
			return err
		}
	}
	_, err = b.race(ctx, humanize.Comma(int64(count))+" events from JSON Lines into a store file", contenders...)
	return err
}

// loadsEvents is a contender whose store must then hold so many vertices and edges.
func (b *bench) loadsEvents(name, path string, rows int) contender {
	return contender{name: name, run: func(ctx context.Context) (lap, error) {
		if err := os.RemoveAll(b.storePath()); err != nil {
			return lap{}, err
		}
		l, err := timed(ctx, new(any), b.binary, "copy", path, b.storePath(), "--model", eventsModel, "--json")
		if err != nil {
			return l, err
		}
		stored, err := b.storedRows(ctx)
		return l, arrived(stored, rows, err)
	}}
}

// writeEvents writes messages among a tenth as many people, each to one to three of them. It returns the vertices and edges of their graph.
func writeEvents(path string, count int) (rows int, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	out, random, seen := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2)), make([]bool, count/10+1)
	person := func() int {
		id := random.IntN(len(seen))
		if !seen[id] {
			seen[id], rows = true, rows+1
		}
		return id
	}
	for i := range count {
		sender, to := person(), make([]string, 1+random.IntN(3))
		for j := range to {
			to[j] = fmt.Sprintf(`"p%d@example.com"`, person())
		}
		rows += len(to)
		fmt.Fprintf(out, `{"kind": %q, "sent": %q, "from": {"address": "p%d@example.com", "name": "Person %[3]d"}, "to": [%s], "subject": "Topic %d"}`+"\n",
			[]string{"email", "chat", "calendar"}[i%3], time.Unix(1_700_000_000+int64(i), 0).UTC().Format(time.RFC3339), sender, strings.Join(to, ", "), random.IntN(count))
	}
	return rows, errors.Join(out.Flush(), file.Close())
}
