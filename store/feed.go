package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// feed writes straight into the frames' tables. Its cursors lie among those of the loads.
type feed struct {
	store *Store
	plan  frame.Plan
	name  string
	// closed is read and written under the store's writing.
	closed bool
}

func feedName(namespace, id string) string {
	return fmt.Sprintf("%q %q", cmp.Or(namespace, DefaultNamespace), id)
}

// Feeds lists the plans of a namespace's feeds.
func (s *Store) Feeds(ctx context.Context, namespace string) (plans []frame.Plan, err error) {
	err = s.read(ctx, func(conn *duck.Conn) error {
		entries, err := s.entries(ctx, conn, feedEntry)
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			var plan frame.Plan
			if err := json.Unmarshal([]byte(entries[name]), &plan); err != nil {
				return err
			}
			if name == feedName(namespace, plan.ID) {
				plans = append(plans, plan)
			}
		}
		return err
	})
	return plans, err
}

// OpenFeed gives the frames their shape by a load of no rows.
func (s *Store) OpenFeed(ctx context.Context, plan frame.Plan) (frame.Feed, error) {
	text, err := json.Marshal(plan)
	if err != nil {
		return nil, err
	}
	plan.Namespace = cmp.Or(plan.Namespace, DefaultNamespace)
	f, shaping := &feed{store: s, plan: plan, name: feedName(plan.Namespace, plan.ID)}, s.newLoad(plan)
	shaping.plan.ID = rand.Text()
	err = s.write(ctx, func(conn *duck.Conn) error {
		err := shaping.create(ctx, conn)
		if err == nil {
			_, err = shaping.publish(ctx, conn)
		}
		if err == nil {
			err = s.setEntry(ctx, conn, feedEntry, f.name, string(text))
		}
		if err == nil {
			s.feeding++
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	shaping.createIndexes(ctx) // one that does not fit in memory only makes queries slower
	return f, nil
}

// DropFeed forgets a feed.
func (s *Store) DropFeed(ctx context.Context, namespace, id string) error {
	return s.write(ctx, func(conn *duck.Conn) error {
		if _, err := conn.Exec(ctx, "DELETE FROM "+s.own("cursors")+" WHERE load = $1", feedName(namespace, id)); err != nil {
			return err
		}
		return s.setEntry(ctx, conn, feedEntry, feedName(namespace, id), "")
	})
}

func (f *feed) Claim(ctx context.Context, parts []string) (claimed []frame.Cursor, err error) {
	cursors := f.store.own("cursors")
	err = f.store.write(ctx, func(conn *duck.Conn) error {
		if feeds, err := f.store.entries(ctx, conn, feedEntry); feeds[f.name] == "" {
			return cmp.Or(err, frame.Errorf(frame.ErrConflict, "the stream %q was dropped", f.plan.ID))
		}
		_, err := conn.Exec(ctx, "INSERT INTO "+cursors+" SELECT $1, part, 0, 0, '{}' FROM (SELECT unnest($2) AS part EXCEPT SELECT part FROM "+cursors+" WHERE load = $1)", f.name, parts)
		if err == nil {
			_, err = conn.Exec(ctx, "UPDATE "+cursors+" SET claim = claim + 1 WHERE load = $1 AND part IN (SELECT unnest($2))", f.name, parts)
		}
		if err != nil {
			return err
		}
		rows, err := conn.Values(ctx, "SELECT part, claim, cursor FROM "+cursors+" WHERE load = $1 AND list_contains($2, part) ORDER BY list_position($2, part)", f.name, parts)
		claimed = make([]frame.Cursor, len(rows))
		for i, row := range rows {
			err = cmp.Or(err, json.Unmarshal([]byte(row[2].(string)), &claimed[i]))
			claimed[i].Part, claimed[i].Claim = row[0].(string), row[1].(int64)
		}
		return err
	})
	return claimed, err
}

func (f *feed) Write(ctx context.Context, next []frame.Cursor, batches []frame.Batch) ([]frame.Cursor, error) {
	if len(next) == 0 {
		return nil, frame.Errorf(frame.ErrUsage, "a feed's write needs a cursor")
	}
	next, counts := slices.Clone(next), frame.Tally{}
	maps.Copy(counts, next[0].Counts)
	next[0].Counts = counts
	return next, f.store.write(ctx, func(conn *duck.Conn) error {
		if len(batches) > 0 {
			if err := f.apply(ctx, conn, batches, counts); err != nil {
				return err
			}
		}
		return f.moveCursors(ctx, conn, next)
	})
}

func (f *feed) moveCursors(ctx context.Context, conn *duck.Conn, next []frame.Cursor) error {
	var parts, texts []string
	var claims, chunks []int64
	for _, at := range next {
		text, err := json.Marshal(at)
		if err != nil {
			return err
		}
		parts, texts, claims, chunks = append(parts, at.Part), append(texts, string(text)), append(claims, at.Claim), append(chunks, at.Chunks)
	}
	moved, err := conn.Exec(ctx, "UPDATE "+f.store.own("cursors")+` t SET chunks = s.chunks, cursor = s.cursor
		FROM (SELECT unnest($2) AS part, unnest($3) AS claim, unnest($4) AS chunks, unnest($5) AS cursor) s
		WHERE t.load = $1 AND t.part = s.part AND t.claim = s.claim AND t.chunks = s.chunks - 1`, f.name, parts, claims, chunks, texts)
	if err == nil && int(moved) != len(next) {
		return frame.Errorf(frame.ErrConflict, "another writer has taken over the stream %q, or it was dropped", f.plan.ID)
	}
	return err
}

// Close frees the keys that are kept in memory, with the store's last feed.
func (f *feed) Close() error {
	s := f.store
	s.writing.Lock()
	defer s.writing.Unlock()
	if !f.closed {
		if f.closed, s.feeding = true, s.feeding-1; s.feeding == 0 {
			clear(s.keys)
		}
	}
	return nil
}
