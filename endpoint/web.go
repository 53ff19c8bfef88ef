package endpoint

import (
	"regexp"
	"strings"

	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// cutWebOptions takes our options out of a web address, and leaves the rest of its query as it was written, since that
// may be signed. They may follow a # instead, and then all of the query is the server's.
func cutWebOptions(text string, isOurs func(name string) bool) (address string, options []string) {
	address, fragment, hasFragment := strings.Cut(text, "#")
	if hasFragment && (fragment == "" || strings.Contains(fragment, "=")) {
		return address, splitOptions(fragment)
	}
	address, query, _ := strings.Cut(address, "?")
	var theirs []string
	for _, pair := range splitOptions(query) {
		if name, _, _ := strings.Cut(pair, "="); isOurs(unescaped(name)) {
			options = append(options, pair)
		} else {
			theirs = append(theirs, pair)
		}
	}
	if len(theirs) > 0 {
		address += "?" + strings.Join(theirs, "&")
	}
	return address, options
}

// fileURL finds the URL in an endpoint such as csv:https://host/export.
var fileURL = regexp.MustCompile(`(?s)^(?:[a-z0-9-]+:)?([a-z0-9]+://.*)`)

// isSigned reports whether an endpoint is the URL of a file, and has a login or a query that may be a signature.
func isSigned(text string) bool {
	m := fileURL.FindStringSubmatch(text)
	if m == nil || !filesys.IsURL(m[1]) {
		return false
	}
	isOurs := func(name string) bool { return isFileOption(name) || isImportOption(name) || isGraphOption(name) }
	address, options := cutOptions(m[1], isOurs)
	for _, option := range options {
		if name, _, _ := strings.Cut(option, "="); !isOurs(unescaped(name)) {
			return true
		}
	}
	return filesys.Shown(address) != address
}
