package connector

import (
	"fmt"
	"io"
	"sync"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
)

// rejectLog writes rejected rows as JSON Lines, and stops a transfer that has too many.
type rejectLog struct {
	out   io.Writer
	limit int64

	mu    sync.Mutex
	count int64
}

func (l *rejectLog) add(r frame.Reject) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.out != nil {
		line := value.AppendJSONObject(nil, []string{"frame", "origin", "reason", "row"}, []any{r.Frame, r.Origin, r.Reason, r.Row})
		if _, err := l.out.Write(append(line, '\n')); err != nil {
			return fmt.Errorf("saving a rejected row: %w", err)
		}
	}
	if l.count++; l.limit == Unlimited || l.count <= l.limit {
		return nil
	}
	advice := "fix it, or set such rows aside with --max-rejects"
	if l.limit > 0 {
		advice = fmt.Sprintf("that is more than the %d that --max-rejects allows", l.limit)
	}
	return frame.Errorf(frame.ErrData, "frame %q, %s: %s; %s", r.Frame, r.Origin, r.Reason, advice)
}
