package filesrc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	parquetfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// catalogKey is where a Parquet file's metadata has its catalog.
const catalogKey = "graphferry"

// remoteBufferBytes is what the columns of a file that is far away share, so that each is fetched in long ranges.
const remoteBufferBytes = 32 << 20

// parquetFile is one that is open.
type parquetFile struct {
	*pqarrow.FileReader
	bytes   filesys.File
	meta    *metadata.FileMetaData
	columns []storedColumn
	// index is the column that only pandas' metadata has, if any, and notes say what else that tells.
	index *rangeIndex
	notes []string
}

// withParquet opens a file for some work. The library panics on some damaged files.
func (s *Files) withParquet(ctx context.Context, f *file, work func(*parquetFile) error) (err error) {
	opened, err := s.open(ctx, f)
	if err != nil {
		return err
	}
	defer opened.Close()
	defer func() {
		if cause := recover(); cause != nil {
			err = f.damaged(fmt.Errorf("%v", cause))
		}
		if err == nil || errors.Is(err, frame.ErrData) { // which is how the library tells of a read that has failed
			err = cmp.Or(f.unchanged(opened), err)
		}
	}()
	p := &parquetFile{bytes: opened}
	var meanings map[int]meaning
	if p.meta, meanings, err = parseFooter(ctx, opened, f.Size); err != nil {
		return f.damaged(err)
	}
	properties := parquet.NewReaderProperties(s.config.Allocator)
	if properties.BufferedStreamEnabled = true; filesys.IsURL(f.Path) {
		properties.BufferSize = max(properties.BufferSize, min(1<<20, remoteBufferBytes/int64(max(1, p.meta.Schema.NumColumns()))))
	}
	pages, err := parquetfile.NewParquetReader(opened, parquetfile.WithReadProps(properties), parquetfile.WithMetadata(p.meta))
	if err == nil {
		p.FileReader, err = pqarrow.NewFileReader(pages, pqarrow.ArrowReadProperties{}, s.config.Allocator)
	}
	if err != nil {
		return f.damaged(err)
	}
	names := make([]string, len(p.Manifest.Fields))
	for i, field := range p.Manifest.Fields {
		names[i] = field.Field.Name
	}
	for i, name := range (kit.Naming{IgnoreCase: !f.Dialect.Exact}).Distinct(names) {
		p.columns = append(p.columns, storedColumn{name, meaningOf(p.Manifest.Fields[i], meanings)})
	}
	p.findIndex(f)
	return work(p)
}

func (f *file) damaged(err error) error {
	if errors.Is(err, errEncrypted) {
		return frame.Errorf(frame.ErrUnsupported, "%s is encrypted: save it without encryption", f.Shown)
	} else if strings.Contains(err.Error(), "exceeds configured limit") {
		return frame.Errorf(frame.ErrUnsupported, "%s has a page that is too large to read: %w", f.Shown, err)
	}
	return frame.Errorf(frame.ErrData, "%s is not Parquet, or is cut short or damaged: %w", f.Shown, err)
}

// frameInParquet finds the frame that this package wrote to a file, unless another program has changed its columns since.
func (s *Files) frameInParquet(ctx context.Context, f file) (written *frame.Frame, err error) {
	f.Dialect.Exact = true
	err = s.withParquet(ctx, &f, func(p *parquetFile) error {
		text := p.meta.KeyValueMetadata().FindValue(catalogKey)
		if text == nil {
			return nil
		}
		c, err := parseCatalog([]byte(*text))
		if err != nil || len(c.Frames) != 1 {
			return err
		}
		own := &c.Frames[0].Frame
		sameName := func(a storedColumn, b frame.Column) bool { return a.name == b.Name }
		if kit.Validate([]frame.Frame{asTable(*own)}) == nil && slices.EqualFunc(p.columns, own.Columns, sameName) {
			written = own
		}
		return nil
	})
	return written, filesys.Outage(err) // its survey tells what else is wrong
}

// readFooter finds a file's columns, and makes spans of its row groups.
func (v *survey) readFooter(ctx context.Context, f *file, found *findings) error {
	f.Dialect.Exact = v.written != nil
	return v.withParquet(ctx, f, func(p *parquetFile) error {
		for _, stored := range p.columns {
			if c := found.column(f.key(stored.name), stored.name); stored.Base != "" {
				c.stored[stored.Type], c.needs = true, stored.needs
			}
		}
		size := int64(spanBytes)
		for i, group := range p.meta.RowGroups {
			if size >= spanBytes {
				f.Spans, size = append(f.Spans, span{From: mark{Offset: int64(i), Rows: found.rows}}), 0
			}
			f.Spans[len(f.Spans)-1].Rows += group.NumRows
			found.rows, size = found.rows+group.NumRows, size+group.TotalByteSize
		}
		found.bytes, found.notes = f.Size, p.notes
		return nil
	})
}
