package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/endpoint"
	"github.com/graphferry/graphferry/internal/server/transfer"
	"github.com/graphferry/graphferry/xgtclient"
)

// servedStore is how the store of a --server is written.
const servedStore = "store:"

func serverFlag(cmd *cobra.Command, address *string) {
	cmd.Flags().StringVar(address, "server", "", "have the graphferry serve at this `address` do it; write its store as store: and its endpoints as @name")
}

// sentFlags are the flags of copy that a server is told of, or that concern only this side.
var sentFlags = strings.Fields(`server env-file endpoints verbose stall-limit json dry-run rejects
	vertices edges tables key-only-ends exclude where cypher sql param key marker-labels frame-per-label rename rename-column
	model as-vertices as-edges map-columns sample source-namespace namespace mode force on-duplicate on-missing max-rejects allow-loss
	batch-size parallel max-rate retries index keep-ids`)

// remoteName is the name that a server knows an endpoint by.
func remoteName(text string) (string, error) {
	if name, saved := strings.CutPrefix(text, "@"); saved && name != "" {
		return name, nil
	}
	if text != servedStore {
		return "", frame.Errorf(frame.ErrUsage, "with --server, write the served store as %s and any other endpoint as @name, from the server's configuration", servedStore)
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

// runOnServer is run for a copy that a server carries out.
func (f *copyFlags) runOnServer(cmd *cobra.Command, sourceText, targetText string) error {
	source, sourceErr := remoteName(sourceText)
	target, targetErr := remoteName(targetText)
	modelName, named := strings.CutPrefix(f.selection.model.path, "@")
	if !named && modelName != "" {
		return frame.Errorf(frame.ErrUsage, "with --server, write --model as @name, from the server's configuration")
	}
	f.selection.model.path = ""
	options, err := f.options()
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(sentFlags, flag.Name) {
			err = errors.Join(err, frame.Errorf(frame.ErrUsage, "--%s does not go with --server", flag.Name))
		}
	})
	if err := cmp.Or(sourceErr, targetErr, err); err != nil {
		return err
	}
	ctx := cmd.Context()
	client, namespace, err := f.dialServer(ctx, f.server)
	if err != nil {
		return err
	}
	defer client.Close()
	request, err := transfer.RequestOf(source, target, append(options, connector.Rejects(io.Discard, int64(f.maxRejects)),
		connector.SourceNamespace(cmp.Or(f.sourceNamespace, ofStore(source, namespace))), connector.Namespace(cmp.Or(f.namespace, ofStore(target, namespace))))...)
	if err != nil {
		return err
	}
	if request.Selection.Model = modelName; f.dryRun {
		preview, err := client.Plan(ctx, request)
		if err != nil {
			return err
		}
		return showPreview(preview, f.json)
	}
	rejects, kept := newRejectsFile(f.rejects), io.Discard
	if f.keepsRejects() {
		kept = rejects
	}
	progress := startProgress(os.Stderr, f.verbose)
	report, err := client.Transfer(ctx, request, progress.handle, kept)
	progress.stop()
	if err := errors.Join(err, rejects.close()); err != nil {
		return err
	}
	return printOutcome(report, f.json)
}

// ofStore gives the namespace of a server's address to its store, and to no other endpoint.
func ofStore(name, namespace string) string {
	if name != "" {
		return ""
	}
	return namespace
}

// openOnServer gives an endpoint whose queries a server runs.
func (f *queryFlags) openOnServer(ctx context.Context, text string) (endpoint.Endpoint, error) {
	name, err := remoteName(text)
	if err != nil {
		return endpoint.Endpoint{}, err
	}
	client, namespace, err := f.dialServer(ctx, f.server)
	return endpoint.Endpoint{Closer: remoteAsker{client, name}, Kind: "the server", Namespace: ofStore(name, namespace)}, err
}

type remoteAsker struct {
	*transfer.Client
	endpoint string
}

func (r remoteAsker) Ask(ctx context.Context, namespace string, query frame.Query) (frame.Answer, error) {
	return r.Client.Ask(ctx, r.endpoint, namespace, query)
}
