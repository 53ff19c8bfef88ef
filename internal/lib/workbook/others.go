package workbook

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/graphferry/graphferry/frame"
)

// otherFormat is the error for a file that people take for a workbook, and that is not read.
type otherFormat struct{ what, remedy string }

const saveAs = "open it in a spreadsheet program, and save it as .xlsx"

var (
	oldExcel     = otherFormat{"an Excel 97-2003 workbook (.xls)", saveAs}
	binaryExcel  = otherFormat{"a binary Excel workbook (.xlsb)", saveAs}
	xmlExcel     = otherFormat{"an XML file, such as an Excel 2003 XML spreadsheet", saveAs}
	openDocument = otherFormat{"an OpenDocument spreadsheet (.ods)", saveAs}
	numbers      = otherFormat{"a spreadsheet of Apple's Numbers", "export it from there as .xlsx"}
	webPage      = otherFormat{"a web page (HTML)", "if it has the table, " + saveAs + ". If it asks for a login, fetch the file again"}
	plainText    = otherFormat{"text, and not a workbook", "if it is CSV, write csv: before its name"}
	locked       = otherFormat{"locked with a password", "open it in Excel, and save a copy without one"}
	otherArchive = otherFormat{"a zip archive that has no workbook in it", "see that it is the right file"}
	emptyFile    = otherFormat{"empty", "fetch or save it again"}
)

func (o otherFormat) Error() string { return "it is " + o.what }

func (o otherFormat) of(shown string) error {
	return frame.Errorf(frame.ErrUnsupported, "%s is %s: %s", shown, o.what, o.remedy)
}

var byExtension = map[string]otherFormat{".xls": oldExcel, ".xlsb": binaryExcel, ".ods": openDocument, ".numbers": numbers}

// Foreign says what a file is, if its name is that of another kind of spreadsheet, and is else empty.
func Foreign(name string) string { return byExtension[strings.ToLower(path.Ext(name))].what }

// identify is the error for a file that is no zip archive.
func identify(from io.ReaderAt) error {
	start, err := readSome(from, 0, 1024)
	text := strings.ToLower(strings.TrimLeft(strings.ReplaceAll(string(start), "\x00", ""), "\ufeff \t\r\n"))
	switch {
	case err != nil:
		return err
	case len(start) == 0:
		return emptyFile
	case bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0")) && len(start) >= 512:
		return identifyCompound(from, start)
	case bytes.HasPrefix(start, []byte("PK")):
		return errors.New("its end is missing")
	case strings.Contains(text, "<html") || strings.Contains(text, "<!doctype html") || strings.HasPrefix(text, "<table"):
		return webPage
	case strings.HasPrefix(text, "<"):
		return xmlExcel
	case bytes.HasPrefix(start, []byte("\xff\xfe")) || !bytes.ContainsFunc(start, isBinary):
		return plainText
	}
	return errors.New("it is not a zip archive, as a workbook is")
}

func isBinary(r rune) bool { return r < '\t' || r > '\r' && r < ' ' }

// identifyCompound tells an old workbook from a locked one, which is in the same container, by the names in its directory.
func identifyCompound(from io.ReaderAt, header []byte) error {
	sectorBits, firstSector := min(binary.LittleEndian.Uint16(header[30:]), 12), binary.LittleEndian.Uint32(header[48:])
	directory, err := readSome(from, (int64(firstSector)+1)<<sectorBits, 4096)
	if err != nil {
		return err
	}
	names := string(bytes.ReplaceAll(directory, []byte{0}, nil))
	if strings.Contains(names, "Encrypt") || strings.Contains(names, "DataSpace") {
		return locked
	}
	return oldExcel
}

func readSome(from io.ReaderAt, offset, most int64) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(from, offset, most))
}

// identify is the error for an archive that has no workbook.
func (a archive) identify() error {
	switch {
	case a["mimetype"] != nil && a["content.xml"] != nil:
		return openDocument
	case a["index/document.iwa"] != nil || a["index.zip"] != nil:
		return numbers
	}
	return otherArchive
}
