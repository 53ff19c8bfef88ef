package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/graphferry/graphferry/internal/dev/testserver"
)

func init() { suites["graphfiles"] = raceGraphFiles }

// friendsEach is how many edges each person has.
const friendsEach = 4

// exportFormats has APOC's header, its node and its relationship.
var exportFormats = map[string][3]string{
	"csv": {
		`"_id","_labels","city","name","score","_start","_end","_type","since"` + "\n",
		`"%[1]d",":Person","City %[2]d","Person %[1]d","%[3]d.25",,,,` + "\n",
		`,,,,,"%d","%d","KNOWS","%d"` + "\n",
	},
	"json": {
		"",
		`{"type":"node","id":"%[1]d","labels":["Person"],"properties":{"city":"City %[2]d","name":"Person %[1]d","score":%[3]d.25}}` + "\n",
		`{"type":"relationship","label":"KNOWS","start":{"id":"%d","labels":["Person"]},"end":{"id":"%d","labels":["Person"]},"properties":{"since":%d}}` +
			"\n",
	},
}

func writeExport(path string, format [3]string, people int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file) // which keeps its first error
	_, _ = w.WriteString(format[0])
	for id := range people {
		_, _ = fmt.Fprintf(w, format[1], id, id%500, id%1000)
	}
	for i := range people * friendsEach {
		_, _ = fmt.Fprintf(w, format[2], i/friendsEach, i*7919%people, 1990+i%30)
	}
	return errors.Join(w.Flush(), file.Close())
}

// raceGraphFiles times APOC's exports into a store, and then GraphML out of that and back in, against NetworkX.
func raceGraphFiles(ctx context.Context, b *bench) error {
	python, err := testserver.Python(ctx, "bench/peers/networkx.txt")
	if err != nil {
		return err
	}
	people := b.scaled(map[bool]int{false: 200_000, true: 60_000}[b.quick])
	rows := people * (1 + friendsEach)
	var exports []contender
	for _, format := range []string{"csv", "json"} {
		path := filepath.Join(b.dir, "export."+format)
		err = errors.Join(err, writeExport(path, exportFormats[format], people))
		exports = append(exports, b.copiesToStore("APOC's "+format, rows, "apoc:"+path))
	}
	if err == nil {
		_, err = b.race(ctx, humanize.Comma(int64(rows))+" nodes and relationships from an export into a store", exports...)
	}
	ours, theirs := filepath.Join(b.dir, "ours.graphml"), filepath.Join(b.dir, "theirs.graphml")
	networkX := func(name string, paths ...string) contender {
		return once(contender{name: name, run: func(ctx context.Context) (lap, error) {
			var did struct {
				Rows       int
				Clock, CPU float64
			}
			l, err := timed(ctx, &did, python, append([]string{"bench/peers/graphml_networkx.py"}, paths...)...)
			if len(paths) > 1 {
				l.seconds = map[bool]float64{false: did.Clock, true: did.CPU}[*byCPU]
			}
			return l, arrived(did.Rows, rows, err)
		}})
	}
	if err == nil {
		_, err = b.race(ctx, "That graph to GraphML", afresh(ours, b.copies("graphferry, from the store", rows, b.storePath(), ours)),
			networkX("NetworkX with lxml, from memory", ours, theirs))
	}
	if err == nil {
		_, err = b.race(ctx, "NetworkX's file read", b.copiesToStore("graphferry, into a store", rows, theirs), networkX("NetworkX, into memory", theirs))
	}
	return err
}
