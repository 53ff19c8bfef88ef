// Package remote is the buckets of S3, Google Cloud Storage and Azure, and web addresses, as file systems.
// To import it is to let [filesys.Locate] find them.
//
// No error here has the text of a request, which may hold a signature.
package remote

import (
	"context"
	"io"
	"strings"

	"github.com/graphferry/graphferry/internal/lib/filesys"
)

func init() { filesys.Remote = locate }

func locate(s filesys.Settings, written string) (filesys.FS, error) {
	name, err := filesys.Name(written)
	if err != nil {
		return nil, err
	} else if filesys.IsWeb(written) {
		return newWeb(s, written, name)
	}
	scheme, rest, _ := strings.Cut(name, "://")
	bucketName, _, _ := strings.Cut(rest, "/")
	connect := map[string]connector{"s3": connectS3, "gs": connectGCS, "azblob": connectAzure}[scheme]
	return newBucket(scheme+"://"+bucketName, func(c *client) (store, error) { return connect(s, c, bucketName) }), nil
}

// connector reads a cloud's settings, and finds a bucket there.
type connector func(s filesys.Settings, c *client, bucket string) (store, error)

// store is a bucket as one cloud has it. Its methods try once. They fail with a [refusal] if the server has answered,
// and with [lost] if it has not.
type store interface {
	head(ctx context.Context, key string) (object, error)
	// list gives one page, and the token of the next if there is one.
	list(ctx context.Context, l listing) (_ []object, next string, _ error)
	get(ctx context.Context, key string, part span) (download, error)
	put(ctx context.Context, key string, data []byte, when condition) (tag string, _ error)
	// begin starts an object that is sent in parts.
	begin(ctx context.Context, key string) (upload, error)
	copy(ctx context.Context, from object, to string) error
	remove(ctx context.Context, key string) error
}

// object is a file in a bucket, or the start of several files' keys.
type object struct {
	key    string
	size   int64
	tag    string
	folder bool
}

// listing asks for the objects whose keys have a prefix. With a delimiter, those in a folder show only as that.
type listing struct {
	prefix, delimiter, page string
	most                    int32
}

// span is some bytes of an object that still has a tag. The zero value is all of it, as it is now.
type span struct {
	tag            string
	offset, length int64
}

type download struct {
	io.ReadCloser
	tag string
	// length is that of the body, or -1.
	length int64
}

// condition is what an object must be for a write to replace it: one of these, or else its tag.
type condition string

const (
	whatever condition = ""
	absent   condition = "*"
)

// upload is an object that shows only when it is finished.
type upload interface {
	// inOrder reports whether a part must have arrived before the next is sent.
	inOrder() bool
	send(ctx context.Context, p part) error
	finish(ctx context.Context, parts int) error
	abort(ctx context.Context) error
}

// part is one of an upload's. They are numbered from 1.
type part struct {
	number int
	offset int64
	data   []byte
	last   bool
}

// Servers send an ETag with quotes or without, and take it with them.
func unquoted(etag string) string { return strings.Trim(etag, `"`) }
func quoted(tag string) string    { return `"` + tag + `"` }

// valueOf is for the fields that the clouds' libraries leave nil.
func valueOf[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
