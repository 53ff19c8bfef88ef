package xgtwire

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// EndMarker is the metadata of the empty batch that ends an upload and asks for its job's status.
const EndMarker = "\x00\x00\x00\x00"

// Upload says where the rows of an upload go, and how. It is one transaction.
type Upload struct {
	// Namespace is empty for the session's default.
	Namespace, Frame string
	// SuppressErrors keeps the good rows and lists the bad. Without it, a bad row fails the upload.
	SuppressErrors bool
	OnDuplicate    frame.OnDuplicate
	// OnMissing is left out of the path if it is empty, and xGT then creates the vertices.
	OnMissing frame.OnMissing
	// RowFilter is a fragment of Cypher that makes the frame's rows of the uploaded ones.
	RowFilter string
	// ByName and ByIndex give, for columns of the frame, the uploaded column that
	// fills each. With neither, columns match by position.
	ByName  map[string]string
	ByIndex map[string]int64
	// Progressive asks for a first status, with the job's id, before any rows.
	Progressive bool
}

var (
	duplicateWords = map[frame.OnDuplicate]string{frame.DuplicateError: "error", frame.DuplicateSkip: "skip", frame.DuplicateSkipSame: "skip_same"}
	missingWords   = map[frame.OnMissing]string{frame.MissingError: "error", frame.MissingSkip: "skip", frame.MissingCreate: "auto"}
)

// Maps reports whether the upload has a column mapping.
func (u Upload) Maps() bool { return len(u.ByName)+len(u.ByIndex) > 0 }

// Path writes the Flight descriptor's path as the official client does.
func (u Upload) Path() []string {
	path := []string{
		u.Namespace, u.Frame,
		".suppress_errors=" + strconv.FormatBool(u.SuppressErrors),
		".on_duplicate_keys=" + duplicateWords[cmp.Or(u.OnDuplicate, frame.DuplicateError)],
	}
	if u.OnMissing != "" {
		path = append(path, ".on_missing_vertices="+missingWords[u.OnMissing])
	}
	if u.RowFilter != "" {
		path = append(path, rowFilterOption+u.RowFilter+`"`)
	}
	if u.Maps() {
		path = append(path, ".map_column_names="+mappingText(u.ByName), ".map_column_ids="+mappingText(u.ByIndex))
	}
	return append(path, ".record_history=false")
}

func mappingText[V any](mapping map[string]V) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(mapping)) {
		pairs = append(pairs, fmt.Sprint(name, ":", mapping[name]))
	}
	return "[" + strings.Join(pairs, ",") + "]"
}

// ParseUpload reads a Flight descriptor's path.
func ParseUpload(path []string) (u Upload, err error) {
	isOption := func(element string) bool { return strings.HasPrefix(element, ".") && strings.Contains(element, "=") }
	names := slices.IndexFunc(path, isOption)
	if names < 0 {
		names = len(path)
	}
	switch names {
	case 1:
		u.Namespace, u.Frame = SplitName(path[0], "")
	case 2:
		u.Namespace, u.Frame = SplitName(path[1], path[0])
	default:
		return u, frame.Errorf(frame.ErrUsage, "the path of an upload starts with a frame, or a namespace and a frame")
	}
	for _, option := range path[names:] {
		name, given, _ := strings.Cut(strings.TrimPrefix(option, "."), "=")
		if err := u.set(name, given); err != nil {
			return u, err
		}
	}
	return u, nil
}

func (u *Upload) set(name, given string) (err error) {
	switch name {
	case "suppress_errors":
		u.SuppressErrors = strings.EqualFold(given, "true")
	case "progressive_upload":
		u.Progressive = strings.EqualFold(given, "true")
	case "on_duplicate_keys":
		u.OnDuplicate, err = meaning(duplicateWords, name, given)
	case "on_missing_vertices":
		u.OnMissing, err = meaning(missingWords, name, given)
	case "row_filter":
		u.RowFilter = strings.TrimSuffix(strings.TrimPrefix(given, `"`), `"`)
	case "map_column_names":
		u.ByName, err = parseMapping(given, func(name string) (string, error) { return name, nil })
	case "map_column_ids":
		u.ByIndex, err = parseMapping(given, number)
	case "record_history", "total_rows":
	default:
		err = frame.Errorf(frame.ErrUnsupported, "the upload option %q is not implemented", name)
	}
	return err
}

func meaning[Policy comparable](words map[Policy]string, option, given string) (none Policy, err error) {
	for policy, word := range words {
		if word == given {
			return policy, nil
		}
	}
	return none, frame.Errorf(frame.ErrUsage, "%s cannot be %q: it is one of %s", option, given, kit.Some(slices.Collect(maps.Values(words))))
}

func parseMapping[V any](text string, parse func(string) (V, error)) (mapping map[string]V, err error) {
	for _, pair := range items(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")) {
		name, from, ok := strings.Cut(pair, ":")
		if !ok {
			return nil, frame.Errorf(frame.ErrUsage, "%q in the column mapping is not a pair such as a:b", pair)
		}
		if mapping == nil {
			mapping = map[string]V{}
		}
		if mapping[name], err = parse(from); err != nil {
			return nil, err
		}
	}
	return mapping, nil
}
