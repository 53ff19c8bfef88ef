package cli

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// helpTexts has a file for each command and topic. A command's has what it does, and then its examples under a heading.
//
//go:embed help/*.txt
var helpTexts embed.FS

const examplesHeading = "\nExamples:\n"

// topics are the pages of help that are no command's, each with its title.
var topics = [][2]string{
	{"start", "A first graph from two CSV files, and a picture of it"},
	{"endpoints", "How to write a source or a target: databases, files, pipes and buckets"},
	{"logins", "Passwords, secrets in files, and saved names such as @prod"},
	{"modes", "What each --mode adds, changes and deletes"},
	{"current", "Keep a graph equal to a database, each night or all day"},
	{"rejects", "Find, fix and load bad rows"},
	{"unattended", "Run under a scheduler: JSON, exit codes, logs, locks and metrics"},
}

func init() { cobra.EnableCommandSorting = false }

func addCommands(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// addHelp gives the root its topics, and every command its text.
func addHelp(root *cobra.Command) {
	for _, topic := range topics {
		root.AddCommand(&cobra.Command{Use: topic[0], Short: topic[1]})
	}
	addTexts(root)
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) { _ = printLines(cmd.OutOrStdout(), helpOf(cmd)) })
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Run, help.RunE = nil, showHelp
	help.Use, help.Short, help.Long = "help [COMMAND or TOPIC]", "Explain a command or a topic", ""
}

func addTexts(cmd *cobra.Command) {
	if text, err := helpTexts.ReadFile("help/" + strings.ReplaceAll(cmp.Or(commandName(cmd), cmd.Name()), " ", "-") + ".txt"); err == nil {
		long, examples, _ := strings.Cut(strings.ReplaceAll(string(text), "\r", ""), examplesHeading)
		cmd.Long, cmd.Example = strings.TrimSpace(long), strings.TrimRight(examples, "\n")
	}
	for _, sub := range cmd.Commands() {
		addTexts(sub)
	}
}

func showHelp(help *cobra.Command, args []string) error {
	cmd, rest, _ := help.Root().Find(args)
	if len(rest) == 0 {
		cmd.InitDefaultHelpFlag()
		cmd.InitDefaultVersionFlag()
		return cmd.Help()
	}
	var known []string
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			known = append(known, sub.Name())
		}
	}
	return frame.Errorf(frame.ErrUsage, "%s", kit.Unknown("command or help topic", rest[0], known))
}

func helpOf(cmd *cobra.Command) string {
	sections := []string{cmp.Or(strings.TrimSpace(cmd.Long), cmd.Short)}
	if cmd.IsAdditionalHelpTopicCommand() {
		return sections[0]
	}
	add := func(title, body string) {
		if body != "" {
			sections = append(sections, title+":\n"+strings.TrimRight(body, "\n"))
		}
	}
	add("Usage", "  "+UsageLine(cmd))
	add("Examples", cmd.Example)
	for _, group := range append(cmd.Groups(), &cobra.Group{Title: "Commands"}) {
		if group.ID == "" && len(cmd.Groups()) > 0 {
			group.Title = "Other commands"
		}
		inGroup := func(sub *cobra.Command) bool { return sub.GroupID == group.ID && !sub.IsAdditionalHelpTopicCommand() }
		add(group.Title, listCommands(cmd, inGroup))
	}
	add("Topics, for 'graphferry help TOPIC'", listCommands(cmd, (*cobra.Command).IsAdditionalHelpTopicCommand))
	for _, group := range FlagGroups(cmd) {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.SortFlags = false
		for _, flag := range group.Flags {
			flags.AddFlag(flag)
		}
		add(group.Title, flags.FlagUsagesWrapped(helpWidth()))
	}
	if cmd.HasAvailableSubCommands() {
		sections = append(sections, fmt.Sprintf("Run '%s COMMAND --help' to learn what a command does.", cmd.CommandPath()))
	}
	return strings.Join(sections, "\n\n")
}

// UsageLine shows how a command is written.
func UsageLine(cmd *cobra.Command) string {
	if cmd.HasAvailableSubCommands() {
		return cmd.CommandPath() + " COMMAND [flags]"
	}
	return cmd.UseLine()
}

func listCommands(parent *cobra.Command, wanted func(*cobra.Command) bool) (list string) {
	for _, cmd := range parent.Commands() {
		if !cmd.Hidden && wanted(cmd) {
			list += fmt.Sprintf("  %-11s %s\n", cmd.Name(), cmd.Short)
		}
	}
	return list
}

func helpWidth() int {
	const least, usual, most = 60, 100, 120
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 {
		return usual
	}
	return min(max(width, least), most)
}
