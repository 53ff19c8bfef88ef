package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	airroutes "github.com/graphferry/graphferry/examples/air-routes"
	"github.com/graphferry/graphferry/internal/dev/testserver"
)

// loadAirRoutes creates the nodes, and then joins them by the ids that Neo4j gave them.
func loadAirRoutes(ctx context.Context, server *testserver.Neo4j) error {
	nodes, err := readRows("nodes.csv")
	if err != nil {
		return err
	}
	edges, err := readRows("edges.csv")
	if err != nil {
		return err
	}
	ids := map[any]any{}
	for label, rows := range nodes {
		created, err := server.Run(ctx, "UNWIND $rows AS row CREATE (n:"+label+") SET n = row.properties RETURN row.id, id(n)",
			map[string]any{"rows": rows})
		if err != nil {
			return err
		}
		for _, pair := range created {
			ids[pair[0]] = pair[1]
		}
	}
	for relationshipType, rows := range edges {
		for _, row := range rows {
			row["from"], row["to"] = ids[row["from"]], ids[row["to"]]
		}
		_, err := server.Run(ctx, `UNWIND $rows AS row MATCH (a) WHERE id(a) = row.from MATCH (b) WHERE id(b) = row.to
			CREATE (a)-[r:`+relationshipType+`]->(b) SET r = row.properties`, map[string]any{"rows": rows})
		if err != nil {
			return err
		}
	}
	return nil
}

// readRows reads a file whose headers are ~id, ~label and the like, and name:type. It groups the rows by label.
func readRows(path string) (map[string][]map[string]any, error) {
	records, err := airroutes.Records(path)
	if err != nil {
		return nil, err
	}
	byLabel := map[string][]map[string]any{}
	for _, record := range records[1:] {
		properties := map[string]any{}
		row := map[string]any{"properties": properties}
		for i, cell := range record {
			name, typeName, isProperty := strings.Cut(records[0][i], ":")
			if !isProperty {
				row[strings.TrimPrefix(name, "~")] = cell
			} else if cell != "" {
				if properties[name], err = parse(cell, typeName); err != nil {
					return nil, fmt.Errorf("%s: %w", path, err)
				}
			}
		}
		label := row["label"].(string)
		byLabel[label] = append(byLabel[label], row)
	}
	return byLabel, nil
}

func parse(cell, typeName string) (any, error) {
	switch typeName {
	case "int":
		return strconv.ParseInt(cell, 10, 64)
	case "double":
		return strconv.ParseFloat(cell, 64)
	}
	return cell, nil
}
