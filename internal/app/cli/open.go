package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
)

// open opens one endpoint, which the caller closes.
func (g *globals) open(ctx context.Context, text string, access endpoint.Access) (endpoint.Endpoint, error) {
	o, err := g.opener(ctx)
	if err != nil {
		return endpoint.Endpoint{}, err
	}
	return o.Open(ctx, text, access)
}

// withSource opens an endpoint to read. A namespace that is empty becomes the endpoint's own.
func (g *globals) withSource(ctx context.Context, text string, namespace *string, use func(frame.Source) error) error {
	opened, err := g.open(ctx, text, endpoint.Read)
	if err != nil {
		return err
	}
	defer opened.Close()
	source, err := opened.Source()
	if *namespace = cmp.Or(*namespace, opened.Namespace); err != nil {
		return err
	}
	return use(source)
}

// namespaceFlag is for a command that reads one endpoint, so it also has copy's spelling for a source's namespace.
func namespaceFlag(cmd *cobra.Command, namespace *string) {
	cmd.Flags().StringVar(namespace, "namespace", "", "the `name` of the SQL schema to read, or of the graph within a .duckdb file or xGT")
	alsoSpelled(cmd, "namespace", "source-namespace")
}

// describeFlags are those of the commands that work out the frames of one endpoint.
type describeFlags struct {
	*globals
	selection selectionFlags
}

func (f *describeFlags) register(cmd *cobra.Command) {
	namespaceFlag(cmd, &f.selection.request.Selection.Namespace)
	f.selection.register(cmd)
}

// describe hands over the frames that a copy would make, while their source is open.
func (f *describeFlags) describe(ctx context.Context, text string, more []connector.Option, use func(frame.Source, []frame.Frame) error) error {
	request, err := f.selection.parse()
	if err != nil {
		return err
	}
	return f.withSource(ctx, text, &request.Selection.Namespace, func(rows frame.Source) error {
		source := f.selection.model.through(rows)
		schemas, err := connector.Describe(ctx, source, slices.Insert(more, 0, connector.With(request))...)
		if err != nil {
			return err
		}
		return use(source, schemas.Frames)
	})
}

// pairFlags are those that a copy and its verify share. Each describes them in its own words.
type pairFlags struct {
	*globals
	selection selectionFlags
	indexes   []string
}

// parse gives all of the request that does not depend on the endpoints.
func (f *pairFlags) parse() (connector.Request, error) {
	request, err := f.selection.parse()
	return request, errors.Join(err, eachPair("index", f.indexes, "=", "Label=property", func(name, properties string) {
		request.Plan.Indexes = append(request.Plan.Indexes, frame.Index{On: name, Properties: strings.Split(properties, ",")})
	}))
}

// pair is an open source and target.
type pair struct {
	opener   endpoint.Opener
	from, to endpoint.Endpoint
	// source has passed through any model, and options are those of the request between the two.
	source  frame.Source
	options []connector.Option
}

func (f *pairFlags) withPair(ctx context.Context, sourceText, targetText string, access endpoint.Access, use func(pair) error) error {
	request, err := f.parse()
	if err != nil {
		return err
	}
	opener, err := f.opener(ctx)
	if err != nil {
		return err
	}
	f.out.aside = access != endpoint.Read && opener.IsPipe(targetText) // which a saved name may be too
	from, to, err := opener.OpenPair(ctx, sourceText, targetText, access)
	if err != nil {
		return err
	}
	defer from.Close()
	defer to.Close()
	rows, err := from.Source()
	if err != nil {
		return err
	}
	request = inNamespaces(request, from.Namespace, to.Namespace)
	options := []connector.Option{connector.With(request), connector.Spool(opener.Spool())}
	return use(pair{opener, from, to, f.selection.model.through(rows), options})
}

// inNamespaces gives a request the endpoints' namespaces, where the flags name none.
func inNamespaces(r connector.Request, source, target string) connector.Request {
	r.Selection.Namespace, r.Plan.Namespace = cmp.Or(r.Selection.Namespace, source), cmp.Or(r.Plan.Namespace, target)
	return r
}
