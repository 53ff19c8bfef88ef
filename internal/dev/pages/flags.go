package pages

import (
	"cmp"
	"io"
	"path"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const program = "graphferry"

// parse reads graphferry's arguments as it does, and runs nothing.
func (m Manual) parse(args []string) (*cobra.Command, error) {
	root := m.NewRoot()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(args)
	if err != nil {
		return cmd, err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(rest); err != nil || cmd.Flags().Changed("help") {
		return cmd, err
	}
	if !cmd.Runnable() {
		return cmd, cobra.NoArgs(cmd, cmd.Flags().Args())
	}
	return cmd, cmp.Or(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

// calls parses each call of graphferry in some shell text. Every variable and substitution stands for "1", which most flags take.
func (m Manual) calls(text string) (calls []*cobra.Command, err error) {
	file, err := parseShell(text)
	if err != nil {
		return nil, err
	}
	config := &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			if name == "IFS" {
				return ""
			}
			return "1"
		}),
		CmdSubst:  func(w io.Writer, _ *syntax.CmdSubst) error { _, err := io.WriteString(w, "1"); return err },
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "1", nil },
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && path.Base(call.Args[0].Lit()) == program {
			args, expandErr := expand.Fields(config, call.Args[1:]...)
			cmd, parseErr := m.parse(args)
			calls, err = append(calls, cmd), cmp.Or(err, expandErr, parseErr)
		}
		return true
	})
	return calls, err
}

// staysRunning says whether a command goes on until it is stopped.
func staysRunning(cmd *cobra.Command) bool {
	return (cmd.Name() == "serve" || cmd.Name() == "worker" || cmd.Flags().Changed("follow")) &&
		!cmd.Flags().Changed("help") && !cmd.Flags().Changed("dry-run")
}
