package cli

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	airroutes "github.com/graphferry/graphferry/examples/air-routes"
	"github.com/graphferry/graphferry/frame"
)

// sampleFile is one that sample has written.
type sampleFile struct {
	Path string `json:"path"`
	Rows int64  `json:"rows"`
}

type sampleFiles struct {
	Files []sampleFile `json:"files"`
}

func sampleCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "sample FOLDER",
		Short: "Write two CSV files to try graphferry on: airports and their routes",
		Args:  arguments("FOLDER"),
		RunE: func(_ *cobra.Command, args []string) error {
			written, err := writeSample(args[0])
			if err != nil {
				return err
			}
			return printResult(g.out, written, sampleLines)
		},
	}
}

func sampleLines(written sampleFiles) (lines []string) {
	for _, file := range written.Files {
		lines = append(lines, printable(fmt.Sprintf("%s has %s.", file.Path, quantity(file.Rows, "row", ""))))
	}
	return lines
}

func writeSample(folder string) (written sampleFiles, err error) {
	tables, err := airroutes.Tables()
	if err == nil {
		err = os.MkdirAll(folder, 0o777)
	}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if path := filepath.Join(folder, name+".csv"); err == nil {
			written.Files, err = append(written.Files, sampleFile{path, int64(len(tables[name]) - 1)}), writeNewCSV(path, tables[name])
		}
	}
	return written, err
}

// writeNewCSV accepts a file that has those rows already, so that the command can be run again.
func writeNewCSV(path string, records [][]string) error {
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(records); err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(path, text.Bytes(), 0o666)
	} else if err == nil && !bytes.Equal(old, text.Bytes()) {
		return frame.Errorf(frame.ErrConflict, "%s is there already, with other rows: name another folder", path)
	}
	return err
}
