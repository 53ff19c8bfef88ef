package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/app/server/transfer"
	"github.com/graphferry/graphferry/xgtclient"
)

// servedStore is how the store of a --server is written.
const servedStore = "store:"

func serverFlag(cmd *cobra.Command, address *string) {
	cmd.Flags().StringVar(address, "server", "",
		"have the graphferry serve at this `address` do it; write its .duckdb file as store:, and its other sources and targets as @name")
}

// remoteName is the name that a server knows an endpoint by.
func remoteName(text string) (string, error) {
	if name, saved := strings.CutPrefix(text, "@"); saved && name != "" {
		return name, nil
	}
	if text != servedStore {
		return "", frame.Errorf(frame.ErrUsage,
			"with --server, write the server's .duckdb file as %s and any other source or target as @name, "+
				"with a name from \"endpoints\" in the file that the server has as --config", servedStore)
	}
	return "", nil
}

// dialServer connects to a --server, and returns the namespace that its address names. The caller closes the client.
func (g *globals) dialServer(ctx context.Context, address string) (client *transfer.Client, namespace string, err error) {
	opener, err := g.opener(ctx)
	if err != nil {
		return nil, "", err
	}
	config, err := opener.Server(address)
	if err != nil {
		return nil, "", err
	}
	client, err = endpoint.WithXGTPassword(opener, config, func(config xgtclient.Config) (*transfer.Client, error) { return transfer.Dial(ctx, config) })
	return client, config.Namespace, err
}

// ofStore gives the namespace of a server's address to its store, and to no other endpoint.
func ofStore(name, namespace string) string {
	if name != "" {
		return ""
	}
	return namespace
}
