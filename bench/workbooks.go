package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/graphferry/graphferry/internal/dev/testserver"
)

func init() { suites["workbooks"] = raceWorkbooks }

// raceWorkbooks times the writing of a workbook and its load into a table, against pandas.
func raceWorkbooks(ctx context.Context, b *bench) error {
	count := b.scaled(500_000)
	if b.quick { // as pandas takes a minute to write them all, and most of another to read them
		count = b.scaled(50_000)
	}
	python, err := testserver.Python(ctx, "bench/peers/pandas.txt")
	if err != nil {
		return err
	}
	csv, err := b.writeTable(ctx, "orders.csv", fmt.Sprintf(orders, count))
	if err != nil {
		return err
	}
	pandas := func(name string, args ...string) contender {
		return once(contender{name: name, run: func(ctx context.Context) (lap, error) {
			var counted struct{ Rows int }
			l, err := timed(ctx, &counted, python, append([]string{"bench/peers/use_workbook.py"}, args...)...)
			return l, arrived(counted.Rows, count, err)
		}})
	}
	theirs, ours, rows := filepath.Join(b.dir, "orders.xlsx"), filepath.Join(b.dir, "export.xlsx"), humanize.Comma(int64(count))
	if _, err := b.race(ctx, rows+" rows from csv to a workbook",
		afresh(ours, b.copies("graphferry", count, csv, ours)), pandas("pandas.to_excel, with XlsxWriter", theirs, csv)); err != nil {
		return err
	}
	_, err = b.race(ctx, rows+" rows from the workbook that pandas wrote",
		b.copiesToStore("graphferry, into a table", count, theirs), pandas("pandas.read_excel, into memory", theirs))
	return err
}
