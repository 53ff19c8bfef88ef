package cli

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	airroutes "github.com/graphferry/graphferry/examples/air-routes"
	"github.com/graphferry/graphferry/frame"
)

func sampleCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sample FOLDER",
		Short: "Write two CSV files to try graphferry on: the world's airports and routes",
		Long: `Write two CSV files to try graphferry on: airports.csv has the world's
airports, and routes.csv the flights between them. It needs no server and no
network, and replaces no file.

` + airroutes.Credit,
		Example: `  graphferry sample flights
  graphferry copy flights flights.duckdb --as-vertices airports=code \
      --as-edges 'routes=airports(origin)->airports(destination)'`,
		Args: arguments("FOLDER"),
		RunE: func(_ *cobra.Command, args []string) error { return writeSample(args[0]) },
	}
}

func writeSample(folder string) error {
	airports, routes, err := airroutes.Tables()
	if err == nil {
		err = os.MkdirAll(folder, 0o777)
	}
	if err == nil {
		err = writeNewCSV(filepath.Join(folder, "airports.csv"), airports)
	}
	if err == nil {
		err = writeNewCSV(filepath.Join(folder, "routes.csv"), routes)
	}
	return err
}

// writeNewCSV accepts a file that has those rows already, so that the command can be run again.
func writeNewCSV(path string, records [][]string) error {
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(records); err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.WriteFile(path, text.Bytes(), 0o666)
	} else if err == nil && !bytes.Equal(old, text.Bytes()) {
		err = frame.Errorf(frame.ErrConflict, "%s is there already, with other rows: name another folder", path)
	}
	if err != nil {
		return err
	}
	return printLines(os.Stdout, fmt.Sprintf("%s has %s rows.", path, humanize.Comma(int64(len(records)-1))))
}
