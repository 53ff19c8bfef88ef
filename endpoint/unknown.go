package endpoint

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/graphferry/graphferry/frame"
)

// Of text that is no endpoint, a message shows only what cannot be a login: a plain path, or a URL's scheme.
var (
	plainPath = regexp.MustCompile(`^(?:[A-Za-z]:[\\/])?[\pL\pN_ .~/\\()+-]+$`)
	urlScheme = regexp.MustCompile(`^[A-Za-z][\w+:-]{0,30}?://`)
)

// remedies are for the extensions and schemes of what people often try.
var remedies = map[string]string{
	".xls":         "For a workbook, save it as `.xlsx`.",
	".xlsb":        "For a workbook, save it as `.xlsx`.",
	".ods":         "For a workbook, save it as `.xlsx`.",
	".txt":         "If it has comma-separated values, write `csv:` before its name.",
	".xml":         "If it is GraphML, write `graphml:` before its name.",
	".gexf":        "Export the graph as GraphML, with the extension `.graphml`.",
	".gephi":       "Export the graph as GraphML, with the extension `.graphml`.",
	".db":          "For a DuckDB file, write `store:` before its name; for SQLite, write `odbc:Driver=SQLite3;Database=FILE`.",
	".sqlite":      "For SQLite, write `odbc:Driver=SQLite3;Database=FILE`.",
	".dump":        "Restore the dump in its database, and give that database's URL.",
	".sql":         "Run the script in its database, and give that database's URL.",
	"sqlite://":    "For SQLite, write `odbc:Driver=SQLite3;Database=FILE`.",
	"sqlserver://": "For SQL Server, write `odbc:` and its ODBC connection string.",
	"mssql://":     "For SQL Server, write `odbc:` and its ODBC connection string.",
	"file://":      "For a file, write just its path.",
}

// unknown is the error for text that no kind matches. Name is what to call it, if not by its text.
func unknown(text, name string) error {
	var shown, remedy string
	switch scheme := urlScheme.FindString(text); {
	case strings.HasPrefix(scheme, "jdbc:"):
		shown, remedy = scheme+"…", "Write the URL without `jdbc:`."
	case scheme != "":
		shown, remedy = scheme+"…", remedies[strings.ToLower(scheme)]
	case !plainPath.MatchString(text):
	case filepath.Ext(text) == "":
		shown, remedy = text, fmt.Sprintf("There is no such file or folder. To write one, name its format, as in `%[1]s.duckdb` or `csv:%[1]s`.", text)
	default:
		shown, remedy = text, remedies[strings.ToLower(filepath.Ext(text))]
	}
	subject := "that"
	if name != "" { // whose text may have come from a secret
		subject, remedy = "the url of @"+name, ""
	} else if shown != "" {
		subject = "`" + shown + "`"
	}
	if remedy == "" {
		// Each has a line of its own, so that no two together look like a URL with a password.
		remedy = "Write one as:"
		for _, k := range kinds {
			remedy += "\n  " + k.written
		}
		remedy += "\n  @name, for one that you have saved"
	}
	return frame.Errorf(frame.ErrUsage,
		"%s is not a source or target that graphferry knows. %s\n`graphferry help endpoints` explains each kind", subject, remedy)
}
