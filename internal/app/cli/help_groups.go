package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The titles of the groups that are not in flagGroups.
const (
	commonTitle    = "Common flags"
	GlobalTitle    = "Flags of every command"
	ungroupedTitle = "Other flags"
)

// flagGroups give each flag its place in every command that has it, unless it is among that command's common flags.
var flagGroups = [][2]string{
	{"Choosing what to read", "vertices edges tables exclude where cypher sql param sample key-only-ends visible-only source-namespace"},
	{"Turning tables into a graph", "model as-vertices as-edges map-columns key"},
	{"Names and indexes", "namespace rename rename-column marker-labels frame-per-label index keep-ids"},
	{"Changing and deleting", "mode max-deletes force changed-by"},
	{"Bad rows and changed values", "max-rejects rejects on-duplicate on-missing allow-loss"},
	{"Trying it, and going on after a failure", "dry-run exact resume afresh retries"},
	{"Following a database or Kafka", "changes follow stream state from group dead-letter-topic batch-wait at-least-once accept-gap"},
	{"Tuning an algorithm", "direction weight damping resolution samples seed"},
	{"Writing results back", "write write-as overwrite"},
	{"Pictures, with --format html", "color size caption max-nodes"},
	{"Speed", "parallel batch-size batch-bytes max-rate"},
	{"Monitoring", "metrics metrics-file"},
	{"Running it elsewhere", "server temporal task-queue shared worker-timeout detach"},
	{GlobalTitle, "json log-format verbose env-file endpoints lock-wait stall-limit memory max-spill temp-dir help version"},
}

const commonKey = "common"

// commonFlags names those that a command's help lists first.
func commonFlags(names string) map[string]string { return map[string]string{commonKey: names} }

// FlagGroup is some of a command's flags, under a title.
type FlagGroup struct {
	Title string
	Flags []*pflag.Flag
}

// FlagGroups sorts all flags that a command takes into groups, the common ones first.
func FlagGroups(cmd *cobra.Command) (groups []FlagGroup) {
	left := map[string]*pflag.Flag{}
	var all []string
	for _, flags := range []*pflag.FlagSet{cmd.InheritedFlags(), cmd.LocalFlags()} {
		flags.VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				left[flag.Name], all = flag, append(all, flag.Name)
			}
		})
	}
	common, rest := [][2]string{{commonTitle, cmd.Annotations[commonKey]}}, [][2]string{{ungroupedTitle, strings.Join(all, " ")}}
	for _, listed := range slices.Concat(common, flagGroups, rest) {
		group := FlagGroup{Title: listed[0]}
		for name := range strings.FieldsSeq(listed[1]) {
			if left[name] != nil {
				group.Flags, left[name] = append(group.Flags, left[name]), nil
			}
		}
		if group.Flags != nil {
			groups = append(groups, group)
		}
	}
	return groups
}
