// Package airroutes has the world's airports and the routes between them, which graphferry sample writes.
// The data is Kelvin R. Lawrence's, under the Apache-2.0 licence.
package airroutes

import (
	"compress/gzip"
	"embed"
	"encoding/csv"
	"slices"
)

//go:embed nodes.csv.gz edges.csv.gz
var files embed.FS

// Records gives the rows of nodes.csv or edges.csv as they are published, with the header first.
func Records(name string) ([][]string, error) {
	file, err := files.Open(name + ".gz")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return csv.NewReader(text).ReadAll()
}

// Tables gives the airports and the routes as two plain tables by their names, each with its header first.
// A route names its airports by their codes.
func Tables() (map[string][][]string, error) {
	nodes, err := Records("nodes.csv")
	if err != nil {
		return nil, err
	}
	edges, err := Records("edges.csv")
	if err != nil {
		return nil, err
	}
	airports, routes := [][]string{{"code", "name", "city", "country", "runways"}}, [][]string{{"origin", "destination", "miles"}}
	codes := map[string]string{}
	for _, node := range nodes[1:] {
		if cell := cellsOf(nodes[0], node); cell("~label") == "airport" {
			codes[cell("~id")] = cell("code:string")
			airports = append(airports, []string{cell("code:string"), cell("desc:string"), cell("city:string"), cell("country:string"), cell("runways:int")})
		}
	}
	for _, edge := range edges[1:] {
		if cell := cellsOf(edges[0], edge); cell("~label") == "route" {
			routes = append(routes, []string{codes[cell("~from")], codes[cell("~to")], cell("dist:int")})
		}
	}
	return map[string][][]string{"airports": airports, "routes": routes}, nil
}

func cellsOf(header, row []string) func(column string) string {
	return func(column string) string { return row[slices.Index(header, column)] }
}
