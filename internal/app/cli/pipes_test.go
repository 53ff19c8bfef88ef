package cli

import (
	"strings"
	"testing"
)

func TestCommandsThatWorkForOthersKeepTheirPipes(t *testing.T) {
	for line, may := range map[string]bool{
		"copy csv:- serve": true, "model draft csv:-": true, "serve g.duckdb": false, "--env-file copy -v embed g.duckdb": false, "worker": false,
	} {
		if err := mayUsePipes(strings.Fields(line)); (err == nil) != may {
			t.Errorf("%s gives %v", line, err)
		}
	}
}
