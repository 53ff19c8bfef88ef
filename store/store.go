package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/kept"
	"github.com/graphferry/graphferry/store/internal/duck"
)

const (
	// DefaultMemory caps what DuckDB keeps in memory. It spills the rest to disk.
	DefaultMemory = 512 << 20
	// memoryPerThread is what DuckDB needs for a thread of a join that spills.
	memoryPerThread = 128 << 20
)

// Store is an open store. It is safe for concurrent use.
type Store struct {
	path     string
	database string // DuckDB's name for the file
	readOnly bool
	db       *duck.DB
	spill    *spill
	maxSpill int64
	results  kept.Results
	closing  sync.Once
	// procedures are those that Cypher may call.
	procedures []Procedure

	// writing lets one transaction write at a time, so that none conflicts with another. Only the lanes of loads share it.
	writing sync.RWMutex
	// config is what the file is open with, under writing.
	config  config
	intakes intakes
	// keys has what streams know of each vertex table, under writing too.
	keys map[string]*keySet
}

type config struct {
	readOnly    bool
	memory      int64
	memoryAsked bool
	maxSpill    int64
	tempDir     string
	procedures  []Procedure
	lockWait    time.Duration
	onLocked    func(path, holder string)
}

// Option changes how a store is opened.
type Option func(*config)

// ReadOnly opens a store that exists, beside other readers.
func ReadOnly() Option { return func(c *config) { c.readOnly = true } }

// Memory caps the bytes that DuckDB keeps in memory. The default is [DefaultMemory], or more
// for a load of very many columns or very large values.
func Memory(bytes int64) Option { return func(c *config) { c.memory, c.memoryAsked = bytes, true } }

// TempDir is where work that exceeds the memory cap goes. The default is beside the store.
func TempDir(dir string) Option { return func(c *config) { c.tempDir = dir } }

// MaxSpill caps the bytes that a query spills to disk. The default is [DefaultMaxSpill], or four times the store's size.
func MaxSpill(bytes int64) Option { return func(c *config) { c.maxSpill = bytes } }

// Open opens the store in a file, and creates it if need be. An empty path gives
// a store in memory. If another process has the file, Open waits a few seconds, or for [LockWait].
func Open(ctx context.Context, path string, options ...Option) (s *Store, err error) {
	c := config{memory: DefaultMemory, lockWait: DefaultLockWait}
	for _, option := range options {
		option(&c)
	}
	s = &Store{readOnly: c.readOnly, maxSpill: c.maxSpill, intakes: intakes{byName: map[string]*intake{}}, keys: map[string]*keySet{}}
	s.procedures = slices.Concat(c.procedures, ownProcedures)
	if path != "" {
		if s.path, err = checkFile(path, c.readOnly); err != nil {
			return nil, err
		}
	}
	if s.spill, err = openSpill(s.path, c.tempDir); err != nil {
		return nil, err
	}
	c.tempDir, s.results.Dir = s.spill.dir, s.spill.dir
	s.config = c
	if s.db, err = c.open(ctx, s.path); err != nil {
		s.spill.close()
		return nil, fmt.Errorf("store %s: %w", path, err)
	}
	if err := s.checkFormat(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("store %s: %w", path, err)
	}
	return s, nil
}

// checkFile returns the absolute path, in which DuckDB sees no prefix such as
// "md:". It refuses other files, some of which DuckDB would open as a view in memory.
func checkFile(path string, readOnly bool) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", frame.Errorf(frame.ErrUsage, "%s is not a store: it is a folder, a device or a pipe", path)
	}
	file, err := os.Open(path)
	switch missing := errors.Is(err, os.ErrNotExist); {
	case missing && readOnly:
		return "", frame.Errorf(frame.ErrNotFound, "there is no store at %s", path)
	case missing, isUnshared(err):
		return filepath.Abs(path)
	case err != nil:
		return "", err
	}
	defer file.Close()
	header := make([]byte, 12)
	switch _, err := io.ReadFull(file, header); {
	case !readOnly && (errors.Is(err, io.EOF) || string(header[8:]) == "DUCK" && halfMade(path)): // the first is as mktemp leaves it
		if err := os.Remove(path); err != nil {
			return "", err
		}
	case string(header[8:]) != "DUCK":
		return "", frame.Errorf(frame.ErrUsage, "%s is not a store: it is no DuckDB file", path)
	}
	return filepath.Abs(path)
}

// halfMade reports whether a crash or a full disk has cut short the making of a DuckDB file.
// Such a file holds nothing, and DuckDB would never open it.
func halfMade(path string) bool {
	const headerBytes = 3 * 4096
	info, err := os.Stat(path)
	_, logErr := os.Stat(path + ".wal")
	return err == nil && info.Size() < headerBytes && errors.Is(logErr, os.ErrNotExist)
}

func (c config) threads() int {
	return int(max(1, min(int64(runtime.NumCPU()), c.memory/memoryPerThread)))
}

func (c config) settings() [][2]string {
	settings := [][2]string{
		{"memory_limit", fmt.Sprint(c.memory, "B")},
		{"threads", fmt.Sprint(c.threads())},
		{"autoinstall_known_extensions", "false"},
		{"autoload_known_extensions", "false"},
		{"checkpoint_threshold", "32MiB"},
		{"default_block_size", "65536"},       // a quarter of the default, as each table takes a block however small it is
		{"write_buffer_row_group_count", "1"}, // which leaves the least for a commit, where nothing runs beside it
		{"temp_directory", c.tempDir},
	}
	if c.readOnly {
		settings = append(settings, [2]string{"access_mode", "read_only"})
	}
	return append(settings, [2]string{"enable_external_access", "false"})
}

// open lets a reader recover a store after a crash, where that takes a writer: DuckDB writes to the file as it replays a new index.
func (c config) open(ctx context.Context, path string) (*duck.DB, error) {
	db, err := c.openWhenFree(ctx, path)
	if err == nil || !c.readOnly || !strings.Contains(err.Error(), "Failure while replaying WAL") {
		return db, err
	}
	writer := c
	writer.readOnly = false
	if db, err = writer.openWhenFree(ctx, path); err != nil {
		return nil, fmt.Errorf("it must be opened for writing once, to recover from a crash: %w", err)
	}
	db.Close()
	return c.openWhenFree(ctx, path)
}

// Close closes the store and removes its spill. The file stays open until running queries have ended. It may be called twice.
func (s *Store) Close() error {
	s.closing.Do(func() {
		defer s.alone()()
		s.db.Close()
		s.results.Close()
		s.spill.close()
	})
	return nil
}

// Name is the store's absolute path.
func (s *Store) Name() string { return "store:" + s.path }

// snapshot opens a connection that sees the store as it is now, and cannot write.
func (s *Store) snapshot(ctx context.Context) (*duck.Conn, error) {
	conn, err := s.db.Connect()
	if err != nil {
		return nil, err
	}
	if err := conn.Script(ctx, "BEGIN TRANSACTION READ ONLY"); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// read runs work on a snapshot.
func (s *Store) read(ctx context.Context, work func(*duck.Conn) error) error {
	conn, err := s.snapshot(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return work(conn)
}

// write runs work in a transaction, while no other writes.
func (s *Store) write(ctx context.Context, work func(*duck.Conn) error) error {
	if s.readOnly {
		return frame.Errorf(frame.ErrDenied, "the store is open for reading only")
	}
	defer s.alone()()
	conn, err := s.db.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Transact(ctx, func() error { return work(conn) })
}
