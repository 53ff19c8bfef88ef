package neo4jimport

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/graphferry/graphferry/frame"
)

// Sharing says that a folder checks no ids.
func (f *Folder) Sharing() frame.Sharing { return frame.Sharing{Unchecked: true} }

// Join attaches to an unfinished load, beside other processes.
func (f *Folder) Join(_ context.Context, plan frame.Plan, reject func(frame.Reject) error) (frame.Load, error) {
	l := f.newLoad(plan)
	l.reject = reject
	if _, err := os.Stat(l.state(planFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, frame.Errorf(frame.ErrConflict, "%w, or %s is not on a shared disk", errEnded, f.Dir)
	} else if err != nil {
		return nil, err
	}
	return l, nil
}
