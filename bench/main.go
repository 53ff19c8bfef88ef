// Command bench races graphferry against its peers on real servers, and prints the
// results as Markdown. Run it from the repository's root: see docs/speed.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
)

// suites are the groups of races, by name. Each file adds its own.
var suites = map[string]func(context.Context, *bench) error{}

// bench is what every suite works with.
type bench struct {
	// scale multiplies the sizes of the data.
	scale  float64
	rounds int
	// quick leaves out the runs at ten times the size, and the slowest peers.
	quick bool
	// dir is for scratch files, and charts is where pictures go.
	dir, charts string
	// binary is graphferry, as built from this checkout.
	binary string
}

func main() {
	log.SetFlags(0)
	b := &bench{}
	names := flag.String("suites", strings.Join(slices.Sorted(maps.Keys(suites)), ","), "which suites to run")
	flag.Float64Var(&b.scale, "scale", 1, "multiply the sizes of the data")
	flag.IntVar(&b.rounds, "rounds", 3, "how many turns each contender gets")
	flag.BoolVar(&b.quick, "quick", false, "leave out the runs at ten times the size, and the slowest peers")
	flag.StringVar(&b.charts, "charts", "dist", "the folder for charts")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	run := b.run
	if strings.Contains(*names, ",") {
		run = runApart
	}
	err := run(ctx, *names)
	if stop(); err != nil {
		log.Fatalf("%s: %v", *names, err)
	}
}

// runApart gives each suite a process, as Linux counts the peak memory of one into that of all that it starts.
func runApart(ctx context.Context, names string) error {
	for name := range strings.SplitSeq(names, ",") {
		cmd := exec.CommandContext(ctx, os.Args[0], append(os.Args[1:], "-suites", name)...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it stops its servers
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) run(ctx context.Context, name string) (err error) {
	suite, known := suites[name]
	if !known {
		return errors.New("there is no such suite")
	}
	if b.dir, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	b.binary = filepath.Join(b.dir, "graphferry")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", b.binary, "./cmd/graphferry").CombinedOutput(); err != nil {
		return fmt.Errorf("building graphferry: %w\n%s", err, output)
	}
	return suite(ctx, b)
}

// scaled is a size of the data at the chosen scale.
func (b *bench) scaled(size int) int { return max(1, int(float64(size)*b.scale)) }
