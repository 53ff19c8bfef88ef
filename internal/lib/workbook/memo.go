package workbook

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// A memo is kept in the workbook's custom properties, which spreadsheet programs keep, and do not show as a sheet.
// Excel cuts each at 255 characters.
const (
	memoPrefix = "graphferry-"
	memoPiece  = 255
)

func appendMemo(to, memo []byte) ([]byte, error) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(memo)
	err = errors.Join(err, w.Close())
	for i, text := 1, base64.StdEncoding.EncodeToString(packed.Bytes()); text != ""; i++ {
		size := min(len(text), memoPiece)
		to = fmt.Appendf(to, `<property fmtid="{D5CDD505-2E9C-101B-9397-08002B2CF9AE}" pid="%d" name="%s%d"><vt:lpwstr>%s</vt:lpwstr></property>`,
			i+1, memoPrefix, i, text[:size])
		text = text[size:]
	}
	return to, err
}

// readMemo gives nil if there is none, and an empty one if it is damaged. The sheets can be read without it.
func readMemo(a archive, part string) ([]byte, error) {
	pieces := map[string]string{}
	err := a.scanIndex(part, func(s *scanner) {
		if number, is := strings.CutPrefix(s.attribute("name"), memoPrefix); is {
			s.each("lpwstr", func() { pieces[number] = strings.TrimSpace(s.text()) })
		}
	})
	if err != nil || len(pieces) == 0 {
		return nil, err
	}
	var text bytes.Buffer
	for i := range len(pieces) {
		text.WriteString(pieces[strconv.Itoa(i+1)])
	}
	if r, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, &text)); err == nil {
		if memo, err := io.ReadAll(io.LimitReader(r, maxIndexBytes)); err == nil {
			return memo, nil
		}
	}
	return []byte{}, nil
}
