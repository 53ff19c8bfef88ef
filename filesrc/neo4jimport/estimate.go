package neo4jimport

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/graphferry/graphferry/frame"
)

const estimatePrefix = "the import has "

func isEstimate(note string) bool { return strings.HasPrefix(note, estimatePrefix) }

func (m manifest) estimate() string {
	var rows [2]int64
	for _, p := range m.Frames {
		rows[p.Frame.Kind.Stage()] += p.Stats.Rows
	}
	disk, memory := m.needs()
	return fmt.Sprintf(estimatePrefix+"%s nodes and %s relationships, and needs about %s of disk before indexes and %s of memory",
		humanize.Comma(rows[0]), humanize.Comma(rows[1]), humanize.IBytes(uint64(disk)), humanize.IBytes(uint64(memory)))
}

// needs reckons with the records of Neo4j's aligned store format, and with the id map and the
// cache that the importer keeps for each node. It is meant to err on the high side.
func (m manifest) needs() (disk, memory int64) {
	const (
		nodeBytes, relationshipBytes, propertyRecordBytes = 15, 34, 41
		// A record has four blocks, and belongs to one row. A value takes one or two.
		valuesPerRecord = 4 / 1.5
		// Neo4j sets the first transaction log aside, and large files grow in steps of 32 MiB.
		baseDisk                  = (256 + 2*32) << 20
		baseMemory, memoryPerNode = 1088 << 20, 24
	)
	disk, memory = baseDisk, baseMemory
	for _, p := range m.Frames {
		s := p.Stats
		records := min(s.Values, s.Rows*int64(math.Ceil(float64(s.Values)/float64(max(s.Rows, 1))/valuesPerRecord)))
		if disk += records*propertyRecordBytes + s.Spilled*3/2; p.Frame.Kind == frame.Edge {
			disk += s.Rows * relationshipBytes
		} else {
			disk, memory = disk+s.Rows*nodeBytes, memory+s.Rows*memoryPerNode
		}
	}
	return disk, memory
}
