package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/app/metrics"
	"github.com/graphferry/graphferry/internal/app/server"
	"github.com/graphferry/graphferry/internal/app/server/access"
	"github.com/graphferry/graphferry/store"
)

type serveFlags struct {
	*globals
	listen, config, metricsAddress, passwordFile string
	noAuth                                       bool
}

func serveCommand(g *globals) *cobra.Command {
	f := &serveFlags{globals: g}
	cmd := &cobra.Command{
		Use:         "serve FILE",
		Short:       "Share a .duckdb file with other programs, and run copies for them",
		Annotations: commonFlags("listen config no-auth password-file metrics"),
		Args:        arguments("FILE"),
		RunE:        func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", server.DefaultAddress, "the `address` to listen on; one that other machines can reach needs TLS")
	flags.StringVar(&f.config, "config", "", "a YAML `file` of the sources and targets that callers may name, models, users, TLS and limits")
	flags.BoolVar(&f.noAuth, "no-auth", false, "ask for no password; only while other machines cannot connect")
	flags.StringVar(&f.passwordFile, "password-file", "", "the `file` that has the password, or gets a new one (default FILE.password)")
	flags.StringVar(&f.metricsAddress, "metrics", "", "serve Prometheus metrics at this `address`; a port alone serves only this machine")
	return cmd
}

func (f *serveFlags) run(ctx context.Context, text string) (err error) {
	path := strings.TrimPrefix(text, "store:")
	if path == "" || strings.Contains(path, "://") {
		return frame.Errorf(frame.ErrUsage, "serve takes the path of a .duckdb file, such as graph.duckdb")
	}
	config, err := f.serverConfig(ctx)
	if err != nil {
		return err
	}
	served, err := store.Open(ctx, path, config.Opener.StoreOptions()...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, served.Close()) }()
	login := "It wants no login."
	if !f.noAuth {
		passwordFile := cmp.Or(f.passwordFile, path+".password")
		if config.Gate.Password, err = access.PasswordIn(passwordFile); err != nil {
			return err
		}
		login = "The password is in " + passwordFile + "."
	}
	s, err := server.Listen(served, config)
	if err != nil {
		return err
	}
	f.log.say(fmt.Sprintf("Serving %s on %s. %s", path, s.Address(), login), "address", s.Address())
	if f.metricsAddress != "" {
		f.log.say("Metrics are at http://"+s.MetricsAddress()+"/metrics", "address", s.MetricsAddress())
	}
	return s.Serve(ctx)
}

func (f *serveFlags) serverConfig(ctx context.Context) (config server.Config, err error) {
	config = server.Config{Address: f.listen, Metrics: metrics.OnLoopback(f.metricsAddress), Gate: access.Gate{Open: f.noAuth}, Version: versionText()}
	if config.Opener, err = f.opener(ctx); err != nil {
		return config, err
	}
	config.Opener.Prompt = nil // a caller is not at this terminal
	config.Log = f.serviceLog()
	if f.config != "" {
		err = config.Read(f.config)
		if config.Opener.Saved != nil {
			config.Opener.SavedFile = f.config // which is where their files of secrets are found from
		}
	}
	return config, cmp.Or(err, config.Check())
}
