package remote

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// web is a place whose one file is at a web address. Parquet is read by ranges, where the server has those.
// Any other file is read whole and more than once, so it is downloaded first.
type web struct {
	filesys.FS
	// address may hold secrets, and name does not.
	address, name string
	client        *client
	blocks        *blocks
}

func newWeb(s filesys.Settings, address, name string) (_ filesys.FS, err error) {
	w := &web{address: address, name: name, client: newClient(), blocks: newBlocks()}
	w.client.http.CheckRedirect = w.checkRedirect
	w.FS, err = s.Single("a web address", name, func(ctx context.Context, scratch *filesys.Scratch) (filesys.Fetched, error) {
		return try(ctx, name, func() (filesys.Fetched, error) { return w.fetch(ctx, scratch) })
	})
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func (w *web) Close() error {
	w.blocks.close()
	w.client.close()
	return filesys.Close(w.FS)
}

func (w *web) checkRedirect(next *http.Request, earlier []*http.Request) error {
	const most = 10
	if next.Header.Del("Referer"); len(earlier) > most { // which would tell the next server the signature
		return tell(frame.ErrNotFound, "%s leads through more than %d redirects", w.name, most)
	} else if earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return tell(frame.ErrDenied, "%s redirects to an address that is not https://, and is not followed there", w.name)
	}
	return nil
}

// reply is a server's answer to the request for some bytes.
type reply struct {
	download
	// offset is that of the body in the file, and size is the file's, or -1 if the server has no ranges.
	offset, size int64
	contentType  string
}

// get never asks with HEAD, for which a signature does not hold.
func (w *web) get(ctx context.Context, bytes string) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.address, nil)
	if err != nil {
		return reply{}, errors.New("the URL cannot be read")
	}
	request.Header = http.Header{"Range": {bytes}, "Accept-Encoding": {"identity"}, "User-Agent": {"graphferry"}}
	if bytes == "" {
		request.Header.Del("Range")
	}
	response, err := w.client.Do(request)
	if err != nil {
		return reply{}, err
	}
	r := reply{download{response.Body, versionOf(response.Header), response.ContentLength}, 0, -1, response.Header.Get("Content-Type")}
	switch response.StatusCode {
	case http.StatusOK:
		return r, nil
	case http.StatusPartialContent:
		var last int64
		if _, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &r.offset, &last, &r.size); err == nil {
			r.length = last + 1 - r.offset
			return r, nil
		}
	}
	return reply{}, errors.Join(refusal{status: response.StatusCode}, r.Close())
}

// versionOf is empty if nothing would show that the file's bytes have changed.
func versionOf(header http.Header) string {
	validator := header.Get("ETag")
	if validator == "" || strings.HasPrefix(validator, "W/") {
		validator = header.Get("Last-Modified")
	}
	if validator == "" {
		return ""
	}
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(validator)))
}

func (w *web) fetch(ctx context.Context, scratch *filesys.Scratch) (filesys.Fetched, error) {
	first, err := w.get(ctx, "bytes=0-")
	r, _ := errors.AsType[refusal](err)
	// An empty file has no range, and with no version there is no telling that two ranges are of one file.
	if partial := err == nil && first.size >= 0 && (first.offset > 0 || first.tag == "" && first.length < first.size); partial ||
		r.status == http.StatusRequestedRangeNotSatisfiable || r.status == http.StatusPartialContent {
		if partial {
			_ = first.Close() // of which nothing is needed
		}
		first, err = w.get(ctx, "")
	}
	if err != nil {
		return filesys.Fetched{}, err
	}
	defer first.Close()
	body := bufio.NewReaderSize(first, 256<<10)
	start, err := body.Peek(512)
	switch isHTML := func(kind string) bool { return strings.HasPrefix(kind, "text/html") }; {
	case err != nil && !errors.Is(err, io.EOF):
		return filesys.Fetched{}, err
	case isHTML(first.contentType) && isHTML(http.DetectContentType(start)):
		return filesys.Fetched{}, tell(frame.ErrData, "%s is a web page, and not the file itself: use the link that downloads it", w.name)
	case strings.HasPrefix(string(start), "PAR1") && first.size >= 0 && first.tag != "":
		info := filesys.Info{Path: w.name, Bytes: first.size, Tag: first.tag}
		return filesys.Fetched{Info: info, Open: func(ctx context.Context) filesys.File {
			return w.blocks.open(ctx, info, func(ctx context.Context, part span) (download, error) {
				return w.further(ctx, first, part.offset, part.length)
			})
		}}, nil
	}
	return scratch.Copy(w.name, func(to io.Writer) error { return w.download(ctx, to, body, first) })
}

// further gets more of the file that has given a first reply.
func (w *web) further(ctx context.Context, first reply, offset, length int64) (download, error) {
	next, err := w.get(ctx, rangeOf(offset, length))
	if err == nil && (next.tag != first.tag || next.size != first.size || next.offset != offset) {
		_ = next.Close() // of which nothing is needed
		err = told{filesys.Changed(w.name)}
	}
	return next.download, err
}

// download goes on from where a connection broke, as long as each brings some bytes. Without ranges, it is tried again from the start.
func (w *web) download(ctx context.Context, to io.Writer, body io.Reader, first reply) error {
	have, err := io.Copy(to, body)
	for got := have; first.size >= 0 && first.tag != "" && have < first.size && got > 0 && (err == nil || errors.As(err, new(lost))); have += got {
		rest, failure := try(ctx, w.name, func() (download, error) { return w.further(ctx, first, have, first.size-have) })
		if errors.Is(failure, errStale) {
			return told{filesys.Changed(w.name)}
		} else if failure != nil {
			return told{failure}
		}
		got, err = io.Copy(to, rest)
		err = cmp.Or(err, rest.Close())
	}
	if errors.Is(err, frame.ErrExhausted) {
		return told{err}
	} else if err == nil && have < first.size {
		return lost{io.ErrUnexpectedEOF}
	}
	return err
}
