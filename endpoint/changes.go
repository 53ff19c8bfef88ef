package endpoint

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/store"
)

// Database is the endpoint as one whose changes can be followed.
func (e Endpoint) Database() (journal.Database, error) {
	return as[journal.Database](e, "tell of its changes, as PostgreSQL, MySQL and MariaDB can. Use --mode sync, which compares all rows")
}

// Mirrors keeps those of the streams into a target in a folder. By default that is beside a store, and for any other target in the user's own.
func (o Opener) Mirrors(target Endpoint, folder string) journal.OpenWorkspace {
	if s, isStore := target.Closer.(*store.Store); isStore && s.Name() != "store:" {
		folder = cmp.Or(folder, strings.TrimPrefix(s.Name(), "store:")+".mirrors")
	}
	if state := o.env("XDG_STATE_HOME"); filepath.IsAbs(state) {
		folder = cmp.Or(folder, filepath.Join(state, "graphferry"))
	} else if home, err := os.UserHomeDir(); err == nil {
		folder = cmp.Or(folder, filepath.Join(home, ".local", "state", "graphferry"))
	}
	if folder == "" {
		return func(context.Context, string) (journal.Workspace, error) {
			return nil, frame.Errorf(frame.ErrUsage, "the stream keeps a copy of the rows that it follows, and this user has no home folder for that: "+
				"name a folder with --state")
		}
	} else if o.Memory > 0 {
		return store.Mirrors(folder, store.Memory(o.Memory))
	}
	return store.Mirrors(folder)
}
