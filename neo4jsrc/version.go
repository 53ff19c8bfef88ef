package neo4jsrc

import (
	"context"
	"strings"

	"github.com/graphferry/graphferry/frame"
)

// Version names the database's last committed transaction.
func (db *DB) Version(ctx context.Context, _ frame.Scan) (string, error) {
	bookmarks, err := db.bookmarks(ctx)
	return strings.Join(bookmarks, " "), err
}
