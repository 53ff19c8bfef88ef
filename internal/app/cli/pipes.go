package cli

import (
	"os"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

func init() { filesys.MayUseStandard = func() error { return mayUsePipes(os.Args[1:]) } }

// mayUsePipes keeps the standard input and output of a command that works for others from whatever those name.
func mayUsePipes(args []string) error {
	if cmd, _, _ := NewRoot().Find(args); slices.Contains([]string{"serve", "embed", "worker"}, cmd.Name()) {
		return frame.Errorf(frame.ErrDenied, "the standard input and output of a server or worker are no endpoints: name a file")
	}
	return nil
}
