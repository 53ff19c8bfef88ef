package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/cypher/param"
	"github.com/graphferry/graphferry/store"
)

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	chosen *T
	words  []T
}

// choiceFlag adds a flag whose default is the first word, and which completes in shells.
func choiceFlag[T ~string](cmd *cobra.Command, chosen *T, name, usage string, words ...T) {
	*chosen = words[0]
	c := choice[T]{chosen, words}
	cmd.Flags().Var(c, name, usage+": "+strings.Join(c.texts(), ", "))
	c.complete(cmd, name)
}

func (c choice[T]) complete(cmd *cobra.Command, name string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.texts(), cobra.ShellCompDirectiveNoFileComp)))
}

func (c choice[T]) texts() []string {
	texts := make([]string, len(c.words))
	for i, word := range c.words {
		texts[i] = string(word)
	}
	return texts
}

func (c choice[T]) String() string { return string(*c.chosen) }
func (c choice[T]) Type() string   { return "word" }

func (c choice[T]) Set(text string) error {
	word := T(strings.ReplaceAll(text, "_", "-"))
	if !slices.Contains(c.words, word) {
		return errors.New("it is one of " + strings.Join(c.texts(), ", "))
	}
	*c.chosen = word
	return nil
}

// byteSize is a flag such as 2GB or 512MiB.
type byteSize int64

func (b *byteSize) String() string { return "" }
func (b *byteSize) Type() string   { return "size" }

func (b *byteSize) Set(text string) error {
	const least = 32 << 20
	size, err := humanize.ParseBytes(text)
	if *b = byteSize(size); err != nil || *b < least {
		return errors.New("it is a size of at least 32MiB, such as 2GB")
	}
	return nil
}

// batchBytes is a flag such as 4MiB.
type batchBytes int

func (b *batchBytes) String() string { return "" }
func (b *batchBytes) Type() string   { return "size" }

func (b *batchBytes) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if *b = batchBytes(size); err != nil || size < 1 || size > 1<<30 {
		return errors.New("it is a size of at most 1GiB, such as 4MiB")
	}
	return nil
}

// rejectLimit is a flag that takes a count or "unlimited".
type rejectLimit int64

func (l *rejectLimit) String() string { return strconv.FormatInt(int64(*l), 10) }
func (l *rejectLimit) Type() string   { return "count" }

func (l *rejectLimit) Set(text string) error {
	count, err := strconv.ParseUint(text, 10, 63)
	if *l = rejectLimit(count); text == "unlimited" {
		*l = connector.Unlimited
	} else if err != nil {
		return errors.New(`it is a number or "unlimited"`)
	}
	return nil
}

// lockWait is a flag that takes a time or "forever". Its value is as endpoint.Opener has it.
type lockWait time.Duration

func (w *lockWait) String() string { return "" }
func (w *lockWait) Type() string   { return "time" }

func (w *lockWait) Set(text string) error {
	wait, err := time.ParseDuration(text)
	switch {
	case text == "forever" || text == "unlimited":
		wait = store.Forever
	case err != nil || wait < 0:
		return errors.New(`it is a time such as 90s or 10m, or "forever"`)
	case wait == 0:
		wait = -1
	}
	*w = lockWait(wait)
	return nil
}

// alsoSpelled lets a flag be written as other commands write the same idea. Its own usage says so.
func alsoSpelled(cmd *cobra.Command, name, other string) {
	flag := cmd.Flags().Lookup(name)
	flag.Usage += "; also --" + other
	cmd.Flags().AddFlag(&pflag.Flag{Name: other, Value: flag.Value, NoOptDefVal: flag.NoOptDefVal, DefValue: flag.DefValue, Hidden: true})
}

// eachPair splits each of a flag's values at the first separator.
func eachPair(flag string, values []string, separator, form string, use func(left, right string)) error {
	for _, text := range values {
		left, right, _ := strings.Cut(text, separator)
		if left, right = strings.TrimSpace(left), strings.TrimSpace(right); left == "" || right == "" {
			return frame.Errorf(frame.ErrUsage, "write --%s as %s, not as %q", flag, form, text)
		}
		use(left, right)
	}
	return nil
}

// parseParams reads --param name=value. Integers keep every digit.
func parseParams(values []string) (map[string]any, error) {
	params := map[string]any{}
	var bad error
	err := eachPair("param", values, "=", "name=value", func(name, text string) {
		var err error
		if params[name], err = param.Parse(text); errors.Is(err, param.ErrNoValue) {
			bad = frame.Errorf(frame.ErrUsage,
				`--param %s: %w: text needs quotes, as in --param '%[1]s="Ada"', and a date its type, as in --param '%[1]s=date("2024-12-31")'`, name, err)
		} else if err != nil {
			bad = frame.Errorf(frame.ErrUsage, "--param %s: %w", name, err)
		}
	})
	return params, errors.Join(err, bad)
}

// refuseFlags refuses any of the flags that was given.
func refuseFlags(cmd *cobra.Command, why string, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return frame.Errorf(frame.ErrUsage, "--%s %s", name, why)
		}
	}
	return nil
}

// onlyFlags refuses every other flag that was given.
func onlyFlags(flags *pflag.FlagSet, why string, allowed []string) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !slices.Contains(allowed, flag.Name) {
			err = errors.Join(err, frame.Errorf(frame.ErrUsage, "--%s %s", flag.Name, why))
		}
	})
	return err
}
