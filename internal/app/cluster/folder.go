package cluster

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/durable"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// folder is that of one run of a copy: SHARED/ID/RUN.
type folder string

func folderOf(shared, run string) folder {
	return folder(durable.Join(shared, run))
}

func (f folder) requestFile() string { return durable.Join(string(f), "request.json") }
func (f folder) outcomeFile() string { return durable.Join(string(f), "outcome.json") }
func (f folder) rejectsFile() string { return durable.Join(string(f), "rejects.jsonl") }

func (f folder) failureFile(step string) string {
	return durable.Join(string(f), "failures", step+".json")
}

// transfer is the folder of the run's [connector.Shared].
func (f folder) transfer(r Request) string {
	return durable.Join(string(f), "..", cmp.Or(r.Resumes, filepath.Base(string(f))), "transfer")
}

// errUnshared is safe to tell Temporal, which is the only way to tell anyone.
var errUnshared = errors.New("does not see the copy's folder: " +
	"give the command and every worker the same folder on a shared disk or in a bucket, with --shared")

func (f folder) request() (Request, error) {
	r, found, err := durable.Read[Request](f.requestFile())
	switch {
	case !found && filesys.Outage(err) != nil:
	case !found:
		return r, errors.Join(errUnshared, err)
	case err == nil && r.Format != requestFormat:
		err = frame.Errorf(frame.ErrUnsupported, "the copy was started by another version of graphferry: run the same on every machine")
	}
	return r, err
}

func (f folder) ended() bool {
	_, err := durable.Stat(f.outcomeFile())
	return err == nil
}

// outcome is how a run ended. It has one of its fields.
type outcome struct {
	Report  *connector.Report  `json:"report,omitempty"`
	Preview *connector.Preview `json:"preview,omitempty"`
	Failure *failure           `json:"failure,omitempty"`
}

// ErrCancelled is the kind of error that a cancelled copy ends with.
var ErrCancelled = errors.New("the copy was cancelled")

// kinds are those that an error keeps on its way from a worker. Their texts are their names.
var kinds = []error{
	ErrCancelled, frame.ErrUsage, frame.ErrNotFound, frame.ErrExists, frame.ErrDenied, frame.ErrUnsupported, frame.ErrData,
	frame.ErrLoss, frame.ErrConflict, frame.ErrExhausted, frame.ErrUnavailable, connector.ErrResumable,
}

// failure is an error as plain data.
type failure struct {
	Text  string   `json:"text"`
	Kinds []string `json:"kinds,omitempty"`
}

func failureOf(err error) *failure {
	f := &failure{Text: err.Error()}
	for _, kind := range kinds {
		if errors.Is(err, kind) {
			f.Kinds = append(f.Kinds, kind.Error())
		}
	}
	return f
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Is(kind error) bool {
	return f != nil && slices.Contains(kinds, kind) && slices.Contains(f.Kinds, kind.Error())
}
