package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/app/server/transfer"
	"github.com/graphferry/graphferry/internal/lib/cypher/syntax"
	"github.com/graphferry/graphferry/internal/lib/picture"
	"github.com/graphferry/graphferry/store"
)

type queryFlags struct {
	*globals
	format, namespace string
	server            string
	params            []string
	sql, cypher       bool
	timeout           time.Duration
	picture           picture.Options
}

func queryCommand(g *globals) *cobra.Command {
	f := &queryFlags{globals: g}
	cmd := &cobra.Command{
		Use:         "query SOURCE QUERY",
		Short:       "Run a Cypher or SQL query, and print its rows or a picture of them",
		Annotations: commonFlags("format sql cypher param namespace timeout"),
		Args:        arguments("SOURCE", "QUERY"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cmp.Or(f.checkFormat(f.format), f.checkPicture(cmd)); err != nil {
				return err
			}
			return f.run(cmd.Context(), args[0], args[1])
		},
	}
	cmd.Flags().BoolVar(&f.sql, "sql", false, "the query is SQL")
	cmd.Flags().BoolVar(&f.cypher, "cypher", false, "the query is Cypher, which is the default")
	cmd.Flags().StringArrayVar(&f.params, "param", nil, "a parameter, as `name=value`: JSON, or a date, time or duration as in Cypher")
	namespaceFlag(cmd, &f.namespace)
	cmd.Flags().DurationVar(&f.timeout, "timeout", 10*time.Minute, "end the query after this `time`, such as 30s; 0 is no limit")
	serverFlag(cmd, &f.server)
	choiceFlag(cmd, &f.format, "format", "how to print the result, where html is a picture", "table", "csv", "jsonl", "html")
	f.pictureFlags(cmd)
	return cmd
}

func (f *queryFlags) run(ctx context.Context, endpointText, text string) (err error) {
	query := frame.Query{Language: frame.Cypher, Text: text}
	if f.sql && f.cypher {
		return frame.Errorf(frame.ErrUsage, "give --cypher or --sql, not both")
	} else if f.sql {
		query.Language = frame.SQL
	}
	if query.Params, err = parseParams(f.params); err != nil {
		return err
	}
	opened, err := f.openFor(ctx, endpointText, query)
	if err != nil {
		return err
	}
	defer opened.Close()
	if f.timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	show := f.print
	if f.format == "html" {
		show = f.draw
	}
	err = show(ctx, opened, cmp.Or(f.namespace, opened.Namespace), query)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return frame.Errorf(frame.ErrExhausted, "the query was ended after %s: narrow it down, or raise --timeout", f.timeout)
	}
	return err
}

// openFor opens an endpoint that exists, and for writing only if the query ends with INTO.
func (f *queryFlags) openFor(ctx context.Context, text string, query frame.Query) (endpoint.Endpoint, error) {
	if f.server != "" {
		return f.openOnServer(ctx, text)
	}
	opened, err := f.open(ctx, text, endpoint.Read)
	if _, isStore := opened.Closer.(*store.Store); err != nil || !isStore || query.Language != frame.Cypher {
		return opened, err
	}
	if statement, _ := syntax.Parse(query.Text); statement == nil || statement.Into == nil { // the store reports any error
		return opened, nil
	}
	if err := opened.Close(); err != nil {
		return opened, err
	}
	return f.open(ctx, text, endpoint.Write)
}

func (f *queryFlags) print(ctx context.Context, from endpoint.Endpoint, namespace string, query frame.Query) error {
	asker, err := from.Asker()
	if err != nil {
		return err
	}
	answer, err := asker.Ask(ctx, namespace, query)
	if err != nil {
		return err
	}
	defer answer.Close()
	f.log.hint(answer.Hints)
	return f.printAnswer(answer, f.format)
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
