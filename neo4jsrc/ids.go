package neo4jsrc

import (
	"encoding/binary"
	"slices"
)

// idSet is ascending ids: those of list, or if that is nil all from first up to but not including end.
type idSet struct {
	first, end int64
	list       []int64
}

func listedIDs(ids []int64) idSet {
	slices.Sort(ids)
	return idSet{list: append([]int64{}, slices.Compact(ids)...)}
}

func (s idSet) len() int64 {
	if s.list != nil {
		return int64(len(s.list))
	}
	return s.end - s.first
}

// slice is the ids at the places from up to but not including to, or the end.
func (s idSet) slice(from, to int64) idSet {
	to = min(to, s.len())
	if s.list != nil {
		return idSet{list: s.list[from:to]}
	}
	return idSet{first: s.first + from, end: s.first + to}
}

// last is the highest id of a set that is not empty.
func (s idSet) last() int64 {
	if s.list != nil {
		return s.list[len(s.list)-1]
	}
	return s.end - 1
}

// after is the ids that are higher than one.
func (s idSet) after(id int64) idSet {
	if s.list != nil {
		at, _ := slices.BinarySearch(s.list, id+1)
		return idSet{list: s.list[at:]}
	}
	return idSet{first: min(max(s.first, id+1), s.end), end: s.end}
}

// pieces cuts the set into consecutive ones of at most size ids.
func (s idSet) pieces(size int64) (pieces []idSet) {
	for from := int64(0); from < s.len(); from += size {
		pieces = append(pieces, s.slice(from, from+size))
	}
	return pieces
}

// unwind is the Cypher that gives each id i of a piece g, which is sent as param.
func (s idSet) unwind() string {
	if s.list != nil {
		return "UNWIND g AS i"
	}
	return "UNWIND range(g[0], g[1]) AS i"
}

func (s idSet) param() []int64 {
	if s.list != nil {
		return s.list
	}
	return []int64{s.first, s.end - 1}
}

// encode writes a range as its bounds, and a list as the steps between its ids, in a byte or two each.
func (s idSet) encode() []byte {
	numbers, encoded := s.list, []byte{'l'}
	if s.list == nil {
		numbers, encoded[0] = []int64{s.first, s.end}, 'r'
	}
	previous := int64(0)
	for _, n := range numbers {
		encoded, previous = binary.AppendUvarint(encoded, uint64(n-previous)), n
	}
	return encoded
}

func decodeIDs(encoded []byte) idSet {
	numbers, previous := []int64{}, int64(0)
	for rest := encoded[1:]; len(rest) > 0; {
		step, size := binary.Uvarint(rest)
		previous, rest = previous+int64(step), rest[max(size, 1):]
		numbers = append(numbers, previous)
	}
	if encoded[0] == 'r' {
		return idSet{first: numbers[0], end: numbers[1]}
	}
	return idSet{list: numbers}
}
