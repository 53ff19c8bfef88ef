package endpoint

import "strings"

const odbcPrefix = "odbc:"

var odbcKind = kind{
	secrets: []string{"ODBC_PASSWORD"},
	written: "odbc:CONNECTION-STRING",
	matches: func(text string) bool { return strings.HasPrefix(text, odbcPrefix) },
	open:    openODBC,
}
