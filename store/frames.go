package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// Entry is a frame as the catalog has it, with no count of its rows.
type Entry struct {
	frame.Frame
	// Revision changes whenever the frame's rows do.
	Revision string
}

// Catalog lists a namespace's frames, vertices and tables first. One that does not exist has none.
func (s *Store) Catalog(ctx context.Context, namespace string) (entries []Entry, err error) {
	err = s.read(ctx, func(conn *duck.Conn) error {
		c, err := s.catalog(ctx, conn, namespace)
		for _, f := range c.frames {
			entries = append(entries, Entry{f, c.revisions[f.Name]})
		}
		return err
	})
	return entries, err
}

// CreateNamespace adds a namespace, and reports whether it is new.
func (s *Store) CreateNamespace(ctx context.Context, name string) (created bool, err error) {
	err = s.write(ctx, func(conn *duck.Conn) error {
		known, err := s.namespaces(ctx, conn)
		if created = !slices.Contains(known, name); err != nil || !created {
			return err
		}
		if err := s.checkNewNamespace(ctx, conn, name); err != nil {
			return err
		}
		if err := conn.Script(ctx, "CREATE SCHEMA IF NOT EXISTS "+duck.Name(s.database, name)); err != nil {
			return err
		}
		return s.addNamespace(ctx, conn, name)
	})
	return created, err
}

// DependencyError refuses to remove frames that others depend on. It is a [frame.ErrConflict].
type DependencyError struct {
	// Frames are those in the way: the edges of a vertex frame, or all in a namespace.
	Frames []string
}

func (e *DependencyError) Error() string {
	return "these depend on it, and must be dropped first: " + strings.Join(e.Frames, " ")
}

func (e *DependencyError) Unwrap() error { return frame.ErrConflict }

// DropNamespace removes a namespace, and reports whether it was there. Only with
// force does it drop frames. The default namespace stays, empty.
func (s *Store) DropNamespace(ctx context.Context, name string, force bool) (found bool, err error) {
	err = s.write(ctx, func(conn *duck.Conn) error {
		known, err := s.namespaces(ctx, conn)
		if found = slices.Contains(known, name); err != nil || !found {
			return err
		}
		c, err := s.catalog(ctx, conn, name)
		if err != nil {
			return err
		}
		if len(c.frames) > 0 && !force {
			return &DependencyError{frame.Names(c.frames)}
		}
		if err := s.drop(ctx, conn, c, frame.Names(c.frames)); err != nil || name == DefaultNamespace {
			return err
		}
		// The schema stays, as it may hold tables of others, or of a load that is under way.
		_, err = conn.Exec(ctx, "DELETE FROM "+s.own("namespaces")+" WHERE name = $1", name)
		return err
	})
	return found, err
}

// DropFrames removes frames in one transaction. An edge frame must go with or before its ends.
func (s *Store) DropFrames(ctx context.Context, namespace string, names ...string) error {
	return s.changeFrames(ctx, namespace, names, func(conn *duck.Conn, c catalog) error {
		if dependents := c.dependents(names); len(dependents) > 0 {
			return &DependencyError{dependents}
		}
		return s.drop(ctx, conn, c, names)
	})
}

// ClearFrames removes the rows of frames in one transaction. Edges must go with or before their ends.
func (s *Store) ClearFrames(ctx context.Context, namespace string, names ...string) error {
	return s.changeFrames(ctx, namespace, names, func(conn *duck.Conn, c catalog) error {
		var dangling []string
		for _, name := range c.dependents(names) {
			if some, err := duck.One[bool](ctx, conn, "SELECT EXISTS (FROM "+s.table(c.namespace, name)+")"); err != nil {
				return err
			} else if some {
				dangling = append(dangling, name)
			}
		}
		if len(dangling) > 0 {
			return &DependencyError{dangling}
		}
		cleared := slices.DeleteFunc(c.frames, func(f frame.Frame) bool { return !slices.Contains(names, f.Name) })
		for _, f := range cleared {
			table := s.table(c.namespace, f.Name)
			indexes, err := s.indexesOf(ctx, conn, c.namespace, f.Name)
			if err == nil {
				err = conn.Script(ctx, append([]string{"DROP TABLE " + table, createTable(table, f.Columns)}, indexes...)...)
			}
			if err != nil {
				return err
			}
		}
		return cmp.Or(s.dropStamps(ctx, conn, c.namespace, names), s.saveFrames(ctx, conn, c.namespace, rand.Text(), cleared, nil))
	})
}

// changeFrames runs work in a transaction, if the namespace has all the frames.
func (s *Store) changeFrames(ctx context.Context, namespace string, names []string, work func(*duck.Conn, catalog) error) error {
	return s.write(ctx, func(conn *duck.Conn) error {
		c, err := s.catalog(ctx, conn, namespace)
		if err != nil {
			return err
		}
		for _, name := range names {
			if _, ok := frame.Find(c.frames, name); !ok {
				return kit.Unknown("frame", name, frame.Names(c.frames))
			}
		}
		return work(conn, c)
	})
}

// dependents lists the other edge frames that end in the named frames.
func (c catalog) dependents(names []string) (edges []string) {
	for _, f := range c.frames {
		if !slices.Contains(names, f.Name) && slices.ContainsFunc(f.Ends(), func(end frame.End) bool { return slices.Contains(names, end.Frame) }) {
			edges = append(edges, f.Name)
		}
	}
	return edges
}

func (s *Store) drop(ctx context.Context, conn *duck.Conn, c catalog, names []string) error {
	if err := cmp.Or(s.dropViews(ctx, conn, c.namespace), s.dropStamps(ctx, conn, c.namespace, names)); err != nil {
		return err
	}
	for _, name := range names {
		if err := conn.Script(ctx, "DROP TABLE IF EXISTS "+s.table(c.namespace, name)); err != nil {
			return err
		}
	}
	if err := s.saveFrames(ctx, conn, c.namespace, "", nil, names); err != nil {
		return err
	}
	return s.createViews(ctx, conn, c.namespace)
}

// Count counts a frame's rows.
func (s *Store) Count(ctx context.Context, namespace, name string) (rows int64, err error) {
	err = s.read(ctx, func(conn *duck.Conn) error {
		rows, err = duck.One[int64](ctx, conn, fmt.Sprint("SELECT count(*) FROM ", s.table(cmp.Or(namespace, DefaultNamespace), name)))
		return err
	})
	return rows, err
}
