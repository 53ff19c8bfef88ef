package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/picture"
)

func (f *queryFlags) pictureFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.picture.Color, "color", "", "colour the nodes by this `property` or column, and not by label")
	flags.StringVar(&f.picture.Size, "size", "", "size the nodes by this `property` or column, and not by their relationships")
	flags.StringVar(&f.picture.Caption, "caption", "", "name the nodes by this `property` or column")
	flags.IntVar(&f.picture.MaxNodes, "max-nodes", picture.DefaultNodes, "show at most this `number` of nodes")
}

func (f *queryFlags) checkPicture(cmd *cobra.Command) error {
	if f.format != "html" {
		return refuseFlags(cmd, "is for a picture: add --format html", "color", "size", "caption", "max-nodes")
	}
	if isTerminal(os.Stdout) && !f.out.json {
		return frame.Errorf(frame.ErrUsage, "--format html prints a page for a browser: send it to a file, as in > graph.html")
	}
	return f.picture.Check()
}

func (f *queryFlags) draw(ctx context.Context, from endpoint.Endpoint, namespace string, query frame.Query) error {
	drawn, err := f.pictureOf(ctx, from, namespace, query)
	if err != nil {
		return err
	}
	f.log.hint(drawn.Hints)
	if _, err := f.out.Write(drawn.HTML); err != nil {
		return err
	}
	summary := "Drew " + quantity(drawn.Nodes, "node", "") + " and " + quantity(drawn.Relationships, "relationship", "") + "."
	f.log.sayAll(append([]string{summary}, noteLines(drawn.Notes)...))
	return nil
}

func (f *queryFlags) pictureOf(ctx context.Context, from endpoint.Endpoint, namespace string, query frame.Query) (picture.Picture, error) {
	if server, ok := from.Closer.(remoteAsker); ok {
		return server.Picture(ctx, server.endpoint, namespace, query, f.picture)
	}
	asker, err := from.GraphAsker()
	if err != nil {
		return picture.Picture{}, err
	}
	return picture.Draw(ctx, asker.AskGraph, namespace, query, f.picture)
}
