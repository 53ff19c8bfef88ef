package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// Unfinished lists the plans of the loads that are staged in a namespace.
func (s *Store) Unfinished(ctx context.Context, namespace string) (plans []frame.Plan, err error) {
	err = s.read(ctx, func(conn *duck.Conn) error {
		plans, err = s.unfinished(ctx, conn, cmp.Or(namespace, DefaultNamespace))
		return err
	})
	return plans, err
}

func (s *Store) unfinished(ctx context.Context, conn *duck.Conn, namespace string) ([]frame.Plan, error) {
	texts, err := duck.Column[string](ctx, conn, "SELECT plan FROM "+s.own("loads")+" WHERE namespace = $1", namespace)
	plans := make([]frame.Plan, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal([]byte(text), &plans[i]); err != nil {
			return nil, err
		}
	}
	return plans, err
}

// Version is a digest of the revisions of the namespace's frames.
func (s *Store) Version(ctx context.Context, scan frame.Scan) (version string, err error) {
	err = s.read(ctx, func(conn *duck.Conn) error {
		c, err := s.catalog(ctx, conn, scan.Selection.Namespace)
		version = fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, c.revisions))) // maps print in the order of their keys
		return err
	})
	return version, err
}

// Settled holds for frames, whose keys and ends were checked when they were loaded.
func (s *Store) Settled(scan frame.Scan) bool { return scan.Selection.Query.Text == "" }
