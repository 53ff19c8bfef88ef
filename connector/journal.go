package connector

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/durable"
)

// journal keeps what goes with the chunks of one part of a shared transfer, and that no target stores.
//
// An entry is on disk before its chunk is written, so none is lost. Each claim has a file, named
// for the chunk that it starts at, which voids earlier claims' entries from there on. So none counts twice.
type journal struct {
	dir string
	// at is the cursor before the chunk in hand, and pending has that chunk's rejects.
	at      frame.Cursor
	pending [][]byte

	file    durable.Log
	encoder *gob.Encoder
	dirty   bool
}

type entry struct {
	Chunk int64
	// Reject is a line of a rejects file.
	Reject []byte
	Lost   lossCounts
	Keys   []keyBatch
}

// claimFile is the part of a journal that one claim wrote.
type claimFile struct{ claim, start int64 }

const claimFormat = "claim-%d-from-%d"

func (c claimFile) name() string { return fmt.Sprintf(claimFormat, c.claim, c.start) }

// open starts a claim's file. Rejects are handed over once for all tries of a chunk, so those move along.
func (j *journal) open(at frame.Cursor) (err error) {
	again := j.pending
	if at.Chunks != j.at.Chunks {
		again = nil
	}
	j.close()
	j.advance(at)
	if j.file, err = durable.CreateLog(durable.Join(j.dir, claimFile{at.Claim, at.Chunks}.name())); err != nil {
		return err
	}
	j.encoder, j.dirty = gob.NewEncoder(j.file), true
	for i := 0; i < len(again) && err == nil; i++ {
		_, err = j.Write(again[i])
	}
	return err
}

func (j *journal) advance(next frame.Cursor) { j.at, j.pending = next, nil }

// Write takes the line of one rejected row.
func (j *journal) Write(line []byte) (int, error) {
	if j.at.Part != "" { // a whole load's rejects, which may be many, are not tried again
		j.pending = append(j.pending, bytes.Clone(line))
	}
	return len(line), j.add(entry{Reject: line})
}

func (j *journal) add(e entry) error {
	e.Chunk, j.dirty = j.at.Chunks, true
	return j.encoder.Encode(e)
}

func (j *journal) sync() error {
	if !j.dirty {
		return nil
	}
	j.dirty = false
	return j.file.Sync()
}

func (j *journal) close() {
	if j.file != nil {
		_ = j.file.Close() // all that counts was synced
	}
}

// superseded reports whether another process has claimed the part since this one did.
func (j *journal) superseded() bool {
	claims, _ := claimsIn(j.dir)
	return j.file != nil && len(claims) > 0 && claims[len(claims)-1].claim > j.at.Claim
}

func claimsIn(dir string) (claims []claimFile, err error) {
	files, err := durable.List(dir)
	for _, file := range files {
		var c claimFile
		if _, other := fmt.Sscanf(file.Name(), claimFormat, &c.claim, &c.start); other == nil {
			claims = append(claims, c)
		}
	}
	slices.SortFunc(claims, func(a, b claimFile) int { return cmp.Compare(a.claim, b.claim) })
	return claims, err
}

// entriesOf reads the entries of the chunks that were stored, and of any that the last claim had in hand.
func entriesOf(dir string) iter.Seq2[entry, error] {
	return kit.Stream(func(emit func(entry) error) error {
		claims, err := claimsIn(dir)
		for i := 0; i < len(claims) && err == nil; i++ {
			end := int64(math.MaxInt64)
			if i+1 < len(claims) {
				end = claims[i+1].start
			}
			path := durable.Join(dir, claims[i].name())
			err = durable.ReadLog(path, func(file io.Reader) error { return readEntries(path, file, end, emit) })
		}
		return err
	})
}

func readEntries(path string, file io.Reader, end int64, emit func(entry) error) error {
	for decoder := gob.NewDecoder(file); ; {
		var e entry
		switch err := decoder.Decode(&e); {
		// Half an entry is of a chunk that was never written.
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), err == nil && e.Chunk >= end:
			return nil
		case errors.Is(err, frame.ErrUnavailable):
			return err
		case err != nil:
			return fmt.Errorf("%s is damaged: %w", path, err)
		}
		if err := emit(e); err != nil {
			return err
		}
	}
}
