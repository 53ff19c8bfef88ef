package testserver

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
)

// runImportScript gives the server's folder a bin/neo4j-admin, as Neo4j's packages have, and runs the script with it.
func (n *Neo4j) runImportScript(ctx context.Context) error {
	admin, bin := n.command(ctx, "org.neo4j.cli.AdminTool"), filepath.Join(n.Home, "bin")
	if err := os.MkdirAll(bin, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(bin, "neo4j-admin"), []byte("#!/bin/sh\nexec "+shellescape.QuoteCommand(admin.Args)+` "$@"`+"\n"), 0o700); err != nil {
		return err
	}
	script := exec.CommandContext(ctx, n.options.ImportScript)
	script.Env = admin.Env
	if output, err := script.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", n.options.ImportScript, err, output)
	}
	return nil
}
