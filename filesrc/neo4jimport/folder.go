package neo4jimport

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// The files of a folder, beside its data.
const (
	ScriptFile   = "import.sh"
	DatabaseFile = "database.cypher"
	SchemaFile   = "schema.cypher"
	manifestFile = "graphferry.json"
)

// manifestFormat is the version of the manifest, and of the state of unfinished loads.
const manifestFormat = 1

// Config says where a folder is, and what it is for.
type Config struct {
	// Dir may be in a bucket, or for reading be a zip archive.
	Dir string
	// Database is the name that the script imports into. Empty keeps the folder's, or else means "neo4j".
	Database string
	// Edited says that a folder which graphferry wrote was changed on purpose. It is then read as its script says.
	Edited bool
	// Env gives the variables that have a cloud's login and settings. Nil is the process's environment.
	Env func(name string) string
	// Anonymous reaches a public bucket with no login.
	Anonymous bool
	// TempDir is the folder for temporary copies of what an archive holds. Empty is the system's.
	TempDir string
	// Allocator is where Arrow memory comes from. Nil is Arrow's default.
	Allocator memory.Allocator
}

// Folder is an import folder. It is safe for concurrent use.
type Folder struct {
	Config
	fsys filesys.FS

	mu       sync.Mutex
	surveyed *survey
}

var databaseName = regexp.MustCompile(`^[a-z][a-z0-9.-]{1,61}[a-z0-9]$`)

// Open checks the database's name. It neither needs the folder nor creates it.
func Open(c Config) (_ *Folder, err error) {
	c.Allocator, c.Database = cmp.Or(c.Allocator, memory.DefaultAllocator), strings.ToLower(c.Database)
	switch {
	case c.Dir == "" || filesys.IsPipe(c.Dir):
		return nil, frame.Errorf(frame.ErrUsage, "an import folder needs a path, and cannot be a pipe")
	case filesys.IsWeb(c.Dir) && !filesys.IsArchive(filesys.Shown(c.Dir)):
		return nil, frame.Errorf(frame.ErrUsage, "a web address is one file, so an import folder there must be a .zip")
	case c.Database != "" && (!databaseName.MatchString(c.Database) || strings.HasPrefix(c.Database, "system")):
		return nil, frame.Errorf(frame.ErrUsage, "a Neo4j database cannot be named %q: "+
			"a name has 3 to 63 letters, digits, dots and dashes, starts with a letter but not with \"system\", and ends with a letter or digit", c.Database)
	}
	f := &Folder{Config: c}
	f.fsys, f.Dir, err = filesys.Settings{Env: c.Env, TempDir: c.TempDir, Anonymous: c.Anonymous}.Locate(c.Dir)
	return f, err
}

// Name is the folder's endpoint.
func (f *Folder) Name() string { return "neo4j-import:" + f.Dir }

// Close discards any temporary copies.
func (f *Folder) Close() error { return filesys.Close(f.fsys) }

func (f *Folder) path(names ...string) string {
	return filesys.Join(f.Dir, path.Join(names...))
}

// manifest lists what graphferry has published in a folder.
type manifest struct {
	Format   int           `json:"format"`
	Database string        `json:"database"`
	Frames   []published   `json:"frames"`
	Indexes  []frame.Index `json:"indexes,omitempty"`
}

// published is one frame in a folder.
type published struct {
	Frame frame.Frame `json:"frame"`
	// Dir is the folder of its files.
	Dir string `json:"dir"`
	// Inputs each list a header and then its parts, within Dir. A frame has several if a property has several types.
	Inputs [][]string `json:"inputs"`
	// Sums are by the names in Inputs. Older folders have none.
	Sums  map[string]filesys.Sum `json:"sums,omitempty"`
	Stats stats                  `json:"stats"`
}

// stats is what the script and the estimates need to know of some rows.
type stats struct {
	Rows   int64 `json:"rows"`
	Values int64 `json:"values"`
	// Spilled counts the bytes of the values that are too long for a property's own record.
	Spilled int64 `json:"spilled"`
	// Longest is the bytes of the longest row.
	Longest   int  `json:"longest"`
	Multiline bool `json:"multiline,omitempty"`
	// TextIDs says that some id is not one that the importer takes as an integer.
	TextIDs bool `json:"text_ids,omitempty"`
}

func (s stats) plus(t stats) stats {
	return stats{
		s.Rows + t.Rows, s.Values + t.Values, s.Spilled + t.Spilled, max(s.Longest, t.Longest), s.Multiline || t.Multiline, s.TextIDs || t.TextIDs,
	}
}

func (m manifest) frames() (frames []frame.Frame) {
	for _, p := range m.Frames {
		frames = append(frames, p.Frame)
	}
	return frames
}

func (m manifest) total() (all stats) {
	for _, p := range m.Frames {
		all = all.plus(p.Stats)
	}
	return all
}

// manifest has no format if the folder has none.
func (f *Folder) manifest(ctx context.Context) (m manifest, err error) {
	found, err := filesys.ReadJSON(ctx, f.fsys, f.path(manifestFile), &m)
	if found && err == nil && m.Format != manifestFormat {
		err = frame.Errorf(frame.ErrUnsupported, "%s has format %d, and this graphferry reads format %d: upgrade graphferry",
			f.path(manifestFile), m.Format, manifestFormat)
	}
	for _, p := range m.Frames {
		if !frameDir.MatchString(p.Dir) { // which a replace would remove
			return m, frame.Errorf(frame.ErrData, "%s is damaged: %q is not a valid folder for nodes or relationships", f.path(manifestFile), p.Dir)
		}
	}
	return m, err
}
