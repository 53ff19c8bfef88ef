package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/graphferry/graphferry/internal/app/cli"
)

// commands lists a command, and all that users see under it.
func commands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() && sub.Name() != "help" {
			all = append(all, commands(sub)...)
		}
	}
	return all
}

// topics lists the pages of help that are no command's.
func topics(root *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(root.Commands()), func(cmd *cobra.Command) bool { return !cmd.IsAdditionalHelpTopicCommand() })
}

func commandReference() string {
	p, root := newPage("Commands"), cli.NewRoot()
	p.block("`graphferry COMMAND --help` and `man graphferry-COMMAND` say the same. See also [endpoints](endpoints.md) and " +
		"[exit codes](copying.md#output).")
	subcommands := commands(root)[1:]
	p.table([]string{"Command", "Does"}, index(subcommands))
	p.table([]string{"`graphferry help TOPIC`", "Explains"}, index(topics(root)))
	p.block("## %s", cli.GlobalTitle)
	p.table(flagsHeader, flagRows(cli.FlagGroups(root)[0].Flags))
	for _, cmd := range subcommands {
		p.block("## %s", nameOf(cmd))
		p.block("%s", description(cmd))
		p.block("Usage: %s", code(cli.UsageLine(cmd)))
		p.block("%s", examples(cmd))
		for _, group := range cli.FlagGroups(cmd) {
			if group.Title != cli.GlobalTitle {
				p.table([]string{plain(group.Title), "Meaning"}, flagRows(group.Flags))
			}
		}
	}
	for _, topic := range topics(root) {
		p.block("## %s", nameOf(topic))
		p.block("%s", description(topic))
	}
	return p.String()
}

func nameOf(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
}

func index(cmds []*cobra.Command) (rows [][]string) {
	for _, cmd := range cmds {
		name := nameOf(cmd)
		rows = append(rows, []string{fmt.Sprintf("[%s](#%s)", code(name), strings.ReplaceAll(name, " ", "-")), plain(cmd.Short)})
	}
	return rows
}

// description keeps the layout of a paragraph that is indented.
func description(cmd *cobra.Command) string {
	paragraphs := strings.Split(cmd.Long, "\n\n")
	for i, text := range paragraphs {
		if paragraphs[i] = plain(text); strings.HasPrefix(text, "  ") {
			paragraphs[i] = fenced("text", text)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

func examples(cmd *cobra.Command) string { return fenced("sh", cmd.Example) }

func fenced(language, indented string) string {
	return "```" + language + strings.ReplaceAll("\n"+indented, "\n  ", "\n") + "\n```"
}

var flagsHeader = []string{"Flag", "Meaning"}

// flagRows gives each flag's spelling and its meaning.
func flagRows(flags []*pflag.Flag) (rows [][]string) {
	for _, f := range flags {
		argument, usage := pflag.UnquoteUsage(f)
		name := "--" + f.Name
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if f.NoOptDefVal == "" {
			name += " " + argument
		}
		if usage = plain(usage); !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			usage += " (default " + code(f.DefValue) + ")"
		}
		rows = append(rows, []string{code(name), usage})
	}
	return rows
}
