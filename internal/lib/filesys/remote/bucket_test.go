package remote

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/dev/testserver"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

func TestMain(m *testing.M) {
	firstPause, pageSize, copiedAtOnce = time.Millisecond, 3, 6<<20
	defer testserver.CloseShared()
	m.Run()
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// reach opens a place as another process would.
func reach(t *testing.T, env func(string) string, url string) filesys.FS {
	t.Helper()
	fsys, _, err := filesys.Settings{Env: env}.Locate(url)
	must(t, err)
	t.Cleanup(func() { must(t, filesys.Close(fsys)) })
	return fsys
}

func with(env map[string]string, namesAndValues ...string) func(string) string {
	env = maps.Clone(env)
	for pair := range slices.Chunk(namesAndValues, 2) {
		env[pair[0]] = pair[1]
	}
	return func(name string) string { return env[name] }
}

func put(t *testing.T, fsys filesys.FS, name string, data []byte) {
	t.Helper()
	must(t, filesys.Put(t.Context(), fsys, filesys.Whole{Name: name, Content: data}))
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func wantContent(t *testing.T, file filesys.File, err error, want []byte) {
	t.Helper()
	must(t, err)
	got, err := io.ReadAll(file)
	if must(t, err, file.Close()); !bytes.Equal(got, want) {
		t.Fatalf("got %d bytes, %.20q, and want %d, %.20q", len(got), got, len(want), want)
	}
}

func azurite(t testing.TB) *testserver.Bucket {
	server := testserver.Azure(t)
	s, err := connectAzure(filesys.Settings{Env: server.Getenv}, newClient(), testserver.BucketName)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = s.(azureStore).Create(t.Context(), nil) // unless it is there
	return server
}

// onEachCloud runs a test in a folder of its own on each server.
func onEachCloud(t *testing.T, test func(t *testing.T, server *testserver.Bucket, dir string)) {
	for name, start := range map[string]func(testing.TB) *testserver.Bucket{"s3": testserver.S3, "gcs": testserver.GCS, "azure": azurite} {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			test(t, server, server.NewFolder())
		})
	}
}

func TestFoldersAreListedPageByPage(t *testing.T) {
	onEachCloud(t, func(t *testing.T, server *testserver.Bucket, dir string) {
		ctx, fsys := t.Context(), reach(t, server.Getenv, dir)
		names := []string{"a b+c%20&é?.csv", "day=1/x", "day=2/deep/x", "day=10/x", "e1", "e2", "e3", "e4", "e5", "e6", "empty"}
		for _, name := range names {
			put(t, fsys, dir+"/"+name, []byte(strings.TrimPrefix(name, "empty")))
		}
		put(t, fsys, dir+"-beside", []byte("x"))
		found, err := filesys.Walk(ctx, fsys, dir, func(string) bool { return true })
		must(t, err)
		var listed []string
		for _, e := range found {
			listed = append(listed, e.Path)
			info, err := fsys.Stat(ctx, dir+"/"+e.Path)
			if must(t, err); filesys.Tag(info) == "" || filesys.Tag(info) != filesys.Tag(e.Info) || info.Size() != e.Info.Size() {
				t.Errorf("%s is listed as %+v, and is %+v", e.Path, e.Info, info)
			}
		}
		if !slices.Equal(listed, names) {
			t.Errorf("listed %q", listed)
		}
		must(t, fsys.Move(ctx, dir+"/"+names[0], dir+"/moved "+names[0]))
		file, err := fsys.Open(ctx, dir+"/moved "+names[0])
		wantContent(t, file, err, []byte(names[0]))

		_ = fsys.Remove(ctx, dir+"/day=1") // which is not empty
		must(t, filesys.RemoveAll(ctx, fsys, dir+"/day=2"), fsys.Remove(ctx, dir+"/nothing"))
		for name, there := range map[string]bool{
			server.URL: true, dir + "/day=1/x": true, dir + "/day=10": true, dir + "/day=2/deep/x": false, dir + "/day": false,
			dir + "/" + names[0]: false, "/etc/hosts": false,
		} {
			if _, err := fsys.Stat(ctx, name); there && err != nil || !there && !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s gives %v", name, err)
			}
		}
		if err := fsys.Move(ctx, dir+"/nothing", dir+"/e1"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("to move nothing gives %v", err)
		}
		_, err = reach(t, server.Getenv, server.URL+"-none").Stat(ctx, server.URL+"-none/x.csv")
		frametest.Fails(t, err, frame.ErrNotFound, "there is no bucket")
	})
}

func TestLargeObjects(t *testing.T) {
	data := noise(2*partBytes + 12345)
	onEachCloud(t, func(t *testing.T, server *testserver.Bucket, dir string) {
		ctx, fsys := t.Context(), reach(t, server.Getenv, dir)
		put(t, fsys, dir+"/staged", data)
		must(t, fsys.Move(ctx, dir+"/staged", dir+"/x"))
		failure := errors.New("no more rows")
		if _, err := fsys.Extend(ctx, dir+"/x", 0, 0, func(w io.Writer) error {
			return errors.Join(filesys.Bytes(data[1:])(w), failure)
		}); !errors.Is(err, failure) {
			t.Errorf("a write that fails gives %v", err)
		}
		file, err := fsys.Open(ctx, dir+"/x")
		wantContent(t, file, err, data)

		file, err = reach(t, server.Getenv, dir).Open(ctx, dir+"/x")
		must(t, err)
		some := make([]byte, 1000)
		if _, err := file.ReadAt(some, blockBytes-500); err != nil || !bytes.Equal(some, data[blockBytes-500:][:1000]) {
			t.Errorf("a range is wrong, or gives %v", err)
		}
		_, err = fsys.Extend(ctx, dir+"/x", 3, 0, filesys.Bytes(data[4:3*blockBytes]))
		must(t, err)
		_, err = file.ReadAt(some, 2*blockBytes)
		frametest.Fails(t, err, frame.ErrConflict, "changed while it was being read")
		file, err = fsys.Open(ctx, dir+"/x")
		wantContent(t, file, err, slices.Concat(data[:3], data[4:3*blockBytes]))
	})
}

func TestAFileThatGrowsIsSentOnce(t *testing.T) {
	onEachCloud(t, func(t *testing.T, server *testserver.Bucket, dir string) {
		gateway, data := server.Gateway(t), noise(12_000)
		ctx, fsys, name := t.Context(), reach(t, gateway.Getenv, dir), dir+"/x"
		var size int64
		for chunk := range slices.Chunk(data, 1000) {
			_, takenBack := filesys.Append(ctx, fsys, name, size, 0, filesys.Bytes([]byte("lost")))
			_, beyond := filesys.Append(ctx, fsys, name, size+4, 0, filesys.Bytes([]byte("too")))
			grown, err := filesys.Append(ctx, fsys, name, size, 0, filesys.Bytes(chunk))
			must(t, takenBack, beyond, err)
			size = grown
		}
		if sent := gateway.Sent.Load(); sent > 2*size {
			t.Errorf("%d bytes were sent for %d", sent, size)
		}
		_, err := filesys.OpenAppended(ctx, fsys, name, size+1)
		frametest.Fails(t, err, frame.ErrConflict, "has lost rows")
		for range 2 {
			must(t, filesys.Finish(ctx, fsys, name, size, 0, []byte("end")))
		}
		file, err := fsys.Open(ctx, name)
		wantContent(t, file, err, append(data, "end"...))
		if found, err := filesys.Walk(ctx, fsys, dir, func(string) bool { return true }); len(found) != 1 || err != nil {
			t.Errorf("the folder has %v, %v", found, err)
		}
	})
}

func TestALockHasOneHolder(t *testing.T) {
	onEachCloud(t, func(t *testing.T, server *testserver.Bucket, dir string) {
		var all errgroup.Group
		var holders, turns atomic.Int64
		for range 4 {
			fsys := reach(t, server.Getenv, dir)
			for range 3 {
				all.Go(func() error {
					return fsys.Lock(t.Context(), dir+"/", func() error {
						defer holders.Add(-1)
						if n := holders.Add(1); n != 1 {
							return fmt.Errorf("there are %d holders", n)
						}
						return filesys.Put(t.Context(), fsys, filesys.Whole{Name: dir + "/turn", Content: fmt.Append(nil, turns.Add(1))})
					})
				})
			}
		}
		must(t, all.Wait())
		if entries, err := reach(t, server.Getenv, dir).List(t.Context(), dir); len(entries) != 1 || turns.Load() != 12 || err != nil {
			t.Errorf("after %d turns the folder has %v, %v", turns.Load(), entries, err)
		}
	})
}
