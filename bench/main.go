// Command bench races graphferry against its peers on real servers, and prints the
// results as Markdown. Run it from the repository's root: see docs/speed.md.
package main

import (
	"context"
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
	err := b.run(ctx, strings.Split(*names, ","))
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(ctx context.Context, names []string) (err error) {
	if b.dir, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	b.binary = filepath.Join(b.dir, "graphferry")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", b.binary, "./cmd/graphferry").CombinedOutput(); err != nil {
		return fmt.Errorf("building graphferry: %w\n%s", err, output)
	}
	for _, name := range names {
		suite, known := suites[name]
		if !known {
			return fmt.Errorf("no suite named %q", name)
		}
		if err := suite(ctx, b); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// scaled is a size of the data at the chosen scale.
func (b *bench) scaled(size int) int { return max(1, int(float64(size)*b.scale)) }
