package workbook

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// written makes a workbook of one column of text, in which each text comes some times.
func written(t interface{ Fatal(...any) }, memo []byte, times int, texts ...string) string {
	e := NewEncoder(frame.Frame{Columns: []frame.Column{{Name: "t", Type: frame.Text.Type()}}}.Fields())
	var content strings.Builder
	table := Table{Encoder: e, Sheets: []string{`a"&b`}, Rows: int64(times * len(texts)), Copy: func(w io.Writer) (err error) {
		for _, text := range texts {
			for i, row := 0, e.AppendRow(nil, []kit.Cell{kit.TextCell(text)}); i < times && err == nil; i++ {
				_, err = w.Write(row)
			}
		}
		return err
	}}
	if err := Write(&content, []Table{table}, memo); err != nil {
		t.Fatal(err)
	}
	return content.String()
}

func TestAnyTextComesBack(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"_x", "0041", "005F", "_", "\x00", "\x01", "\r", "\n", " ", "<", "&", "]]>", "\uffff", "é", "🚀", "=", "D83D"})
	text := rapid.Map(rapid.SliceOf(pieces), func(all []string) string { return strings.Join(all, "") })
	rapid.Check(t, func(r *rapid.T) {
		want, got := rapid.SliceOfN(text, 20, 20).Draw(r, "texts"), []string{}
		err := eachRow(t.Context(), fileOf(written(r, nil, 1, want...)), func(row *Row) error {
			got = append(got, row.Text)
			return nil
		})
		if err != nil || !slices.Equal(got[1:], want) {
			r.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestLongTextIsCutBetweenCharacters(t *testing.T) {
	if got := cellsOf(t, written(t, nil, 1, strings.Repeat("🚀", MaxText))); got != "A1 code t; A2 code "+strings.Repeat("🚀", MaxText/2) {
		t.Errorf("the cells have %d bytes", len(got))
	}
}

func TestTheMemoComesBack(t *testing.T) {
	memo := []byte(strings.Join(rapid.SliceOfN(rapid.String(), 500, 500).Example(1), ""))
	book, err := Open(t.Context(), fileOf(written(t, memo, 1, "x")))
	if err != nil || !bytes.Equal(book.Memo, memo) || book.Sheets[0].Name != `a"&b` {
		t.Fatalf("got %+v, %v", book, err)
	}
}

func TestWhatIsWrittenIsWithinTheLimitOnGrowth(t *testing.T) {
	content := written(t, nil, harmlessBytes/MaxText+1, strings.Repeat("a", MaxText))
	if _, err := Open(t.Context(), fileOf(content)); err != nil {
		t.Fatal(err)
	}
}

func TestSheetNames(t *testing.T) {
	long := strings.Repeat("名", 31)
	for _, tc := range [][2][]string{
		{{"Person", "person", "History", "a/b[c]:*?\\", "'q'", "", long}, {"Person", "person_2", "History_2", "a_b_c_____", "_q_", "unnamed", long}},
		{{long + "a", long + "b"}, {strings.Repeat("名", 29), strings.Repeat("名", 29) + "_2"}},
	} {
		if got := SheetNames(tc[0]); !slices.Equal(got, tc[1]) {
			t.Errorf("got %q, want %q", got, tc[1])
		}
	}
}
