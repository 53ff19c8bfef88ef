package neo4jimport

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// extent is how far a gzip file goes. Each chunk adds whole deflate blocks to its one stream, so
// the file can be cut back to any chunk and go on from there. Only finish makes it complete.
type extent struct {
	Bytes int64 `json:"bytes"`
	// Plain counts the bytes before compression, and CRC is their checksum.
	Plain int64  `json:"plain"`
	CRC   uint32 `json:"crc"`
}

var (
	gzipHeader     = []byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff} // RFC 1952
	lastEmptyBlock = []byte{1, 0, 0, 0xff, 0xff}                   // RFC 1951
	compressors    = sync.Pool{New: func() any { w, _ := flate.NewWriter(nil, flate.BestSpeed); return w }}
)

// extend puts text at the extent's end, in the place of whatever a write that was cut short has left there.
func (e extent) extend(ctx context.Context, fsys filesys.FS, path string, text []byte) (extent, error) {
	var packed bytes.Buffer
	if e.Bytes == 0 {
		packed.Write(gzipHeader)
	}
	compressor := compressors.Get().(*flate.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&packed)
	_, err := compressor.Write(text)
	if err = errors.Join(err, compressor.Flush()); err == nil {
		_, err = filesys.Append(ctx, fsys, path, e.Bytes, 0o666, filesys.Bytes(packed.Bytes()))
	}
	return extent{e.Bytes + int64(packed.Len()), e.Plain + int64(len(text)), crc32.Update(e.CRC, crc32.IEEETable, text)}, err
}

func (e extent) finish(ctx context.Context, fsys filesys.FS, path string) error {
	trailer := binary.LittleEndian.AppendUint32(bytes.Clone(lastEmptyBlock), e.CRC)
	return filesys.Finish(ctx, fsys, path, e.Bytes, 0o666, binary.LittleEndian.AppendUint32(trailer, uint32(e.Plain)))
}
