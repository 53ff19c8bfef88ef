package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/internal/app/cli"
)

func manName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// writeManPages does not use cobra's own pages, which leave out what a flag takes.
func writeManPages(dir, version, date string) error {
	root := cli.NewRoot()
	for _, cmd := range append(commands(root), topics(root)...) {
		p := &page{}
		p.block(`%% %q "1" %q "graphferry %s" "graphferry manual"`, strings.ToUpper(manName(cmd)), date, version)
		p.manSections(cmd)
		if err := os.WriteFile(filepath.Join(dir, manName(cmd)+".1"), md2man.Render([]byte(p.String())), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (p *page) manSections(cmd *cobra.Command) {
	list := func(title string, rows [][]string) {
		if len(rows) > 0 {
			p.block("# %s", title)
		}
		for _, row := range rows {
			p.block("%s\n: %s", row[0], row[1])
		}
	}
	p.block("# NAME\n%s - %s", manName(cmd), plain(cmd.Short))
	if !cmd.IsAdditionalHelpTopicCommand() {
		p.block("# SYNOPSIS\n%s", code(cli.UsageLine(cmd)))
	}
	p.block("# DESCRIPTION\n%s", description(cmd))
	var subcommands [][]string
	for _, sub := range append(commands(cmd)[1:], topics(cmd)...) {
		subcommands = append(subcommands, []string{"**" + manName(sub) + "**(1)", plain(sub.Short)})
	}
	list("COMMANDS AND TOPICS", subcommands)
	if !cmd.IsAdditionalHelpTopicCommand() {
		p.block("# EXAMPLES\n\n%s", examples(cmd))
		for _, group := range cli.FlagGroups(cmd) {
			list(strings.Replace(strings.ToUpper(group.Title), "--FORMAT HTML", "--format html", 1), flagRows(group.Flags))
		}
	}
	p.block("# SEE ALSO")
	if cmd.HasParent() {
		p.block("**%s**(1)", manName(cmd.Parent()))
	}
	p.block("The whole manual starts at README.md, in /usr/share/doc/graphferry or in the archive.")
}
