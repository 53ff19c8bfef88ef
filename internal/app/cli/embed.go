package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/status"

	"github.com/graphferry/graphferry/internal/app/server"
	"github.com/graphferry/graphferry/internal/app/server/transfer"
	"github.com/graphferry/graphferry/store"
)

type embedFlags struct {
	*globals
	readOnly bool
}

// greeting is the one line that embed prints: where it listens, or the gRPC status of why it cannot.
type greeting struct {
	Socket string `json:"socket,omitempty"`
	Code   uint32 `json:"code,omitempty"`
	Error  string `json:"error,omitempty"`
}

// embedCommand is hidden, as it is for the Python package to run and not for people.
func embedCommand(g *globals) *cobra.Command {
	f := &embedFlags{globals: g}
	cmd := &cobra.Command{
		Use:    "embed STORE",
		Short:  "Serve a store to the program that runs this, until standard input ends; an empty STORE is in memory",
		Hidden: true,
		Args:   arguments("STORE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			greeter := json.NewEncoder(os.Stdout)
			err := f.run(untilInputEnds(cmd.Context()), args[0], greeter)
			if err != nil {
				failure := status.Convert(transfer.Status(err))
				_ = greeter.Encode(greeting{Code: uint32(failure.Code()), Error: failure.Message()}) // standard error has it too
			}
			return err
		},
	}
	cmd.Annotations = commonFlags("read-only")
	cmd.Flags().BoolVar(&f.readOnly, "read-only", false, "open the store beside other readers")
	return cmd
}

// untilInputEnds ends with the program that holds the other end of standard input, even if that is killed.
func untilInputEnds(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, os.Stdin) // an error is an end too
	}()
	return ctx
}

func (f *embedFlags) run(ctx context.Context, path string, greeter *json.Encoder) (err error) {
	opener, err := f.opener(ctx)
	if err != nil {
		return err
	}
	opener.Prompt = nil
	options := opener.StoreOptions()
	if f.readOnly {
		options = append(options, store.ReadOnly())
	}
	served, err := store.Open(ctx, path, options...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, served.Close()) }()
	config := server.Private(opener)
	config.Version, config.Log = versionText(), f.serviceLog()
	s, err := server.Listen(served, config)
	if err != nil {
		return err
	}
	_ = greeter.Encode(greeting{Socket: s.Address()}) // if nobody reads it, the input has ended as well
	return s.Serve(ctx)
}
