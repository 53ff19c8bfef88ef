package xmlscan

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// tags lists each tag of a document, with the text before it.
func tags(text io.Reader) (all []string, err error) {
	for s := New(text); ; {
		if err := s.Next(); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		all = append(all, fmt.Sprintf("%q %s %v %q", s.Text, s.Name, s.End, s.Attrs))
	}
}

func standardTags(t *rapid.T, document string) (all []string) {
	text := ""
	for decoder := xml.NewDecoder(strings.NewReader(document)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.CharData:
			text += string(token)
		case xml.EndElement:
			all, text = append(all, fmt.Sprintf("%q %s true []", text, token.Name.Local)), ""
		case xml.StartElement:
			var attrs []Attr
			for _, a := range token.Attr {
				attrs = append(attrs, Attr{a.Name.Local, a.Value})
			}
			all, text = append(all, fmt.Sprintf("%q %s false %q", text, token.Name.Local, attrs)), ""
		}
	}
}

func TestAgreesWithTheStandardLibraryWhereverTheBufferEnds(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"plain", " \n", "a\r\nb\rc", "&lt;&amp;&#233;&#x1F680;&#13;", "żółć", ">", "<!-- <a> & -->", "<![CDATA[<b>&amp;\r\n]]>", "<?pi <c> ?>",
		"<e/>", "<y:e />", `<e a="1" b = 'x"y>'>in</e >`, `<e a="&quot;&#10;" b=''/>`, "<e\n></e\n>",
	})
	rapid.Check(t, func(t *rapid.T) {
		padding := strings.Repeat(" ", rapid.IntRange(3950, 4096).Draw(t, "padding"))
		document := `<!DOCTYPE r SYSTEM "a[b>">` + "<r>" + padding + strings.Join(rapid.SliceOfN(pieces, 5, 40).Draw(t, "pieces"), "") + "</r>\n"
		got, err := tags(strings.NewReader(document))
		if want := standardTags(t, document); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %s and %v\nwant %s", got, err, want)
		}
	})
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("a <>&\"'\t\r\n]\x00\x1f\uffff\ufffe\ufffd\ufeffé"))).Draw(t, "text")
		want := strings.Map(func(c rune) rune { return map[bool]rune{true: '\ufffd', false: c}[Forbidden(c)] }, text)
		document := fmt.Sprintf(`<e a="%s">%s</e>`, AppendAttr(nil, text), AppendText(nil, text))
		got, err := tags(strings.NewReader(document))
		if err != nil || !slices.Equal(got, standardTags(t, document)) || Holds(text) != (want == text) ||
			!slices.Equal(got, []string{fmt.Sprintf(`"" e false %q`, []Attr{{"a", want}}), fmt.Sprintf("%q e true []", want)}) {
			t.Fatalf("%s gives %s and %v", document, got, err)
		}
	})
}

func TestGoingOnFromATag(t *testing.T) {
	document := "<y:r>" + strings.Repeat("\n<a>\n<b/></a>", 1000) + "\n<last/></y:r>"
	s := New(strings.NewReader(document))
	err, open := s.Next(), s.Open()
	for err == nil && s.Name != "last" {
		if err = s.Next(); s.Name == "a" {
			err = s.Skip()
		}
	}
	again := Within(strings.NewReader(document[s.Offset():]), s.Offset(), s.Line(), open...)
	if err := errors.Join(err, again.Next()); err != nil || again.Name != "last" || again.Line() != 2002 || again.Offset() != s.Offset() {
		t.Fatalf("got %s on line %d, and %v", again.Name, again.Line(), err)
	}
	if err := errors.Join(again.Skip(), again.Next()); err != nil || !errors.Is(again.Next(), io.EOF) {
		t.Fatalf("the document does not end: %v", err)
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestRefusals(t *testing.T) {
	for document, want := range map[string]string{
		"\n<!DOCTYPE r [<!ENTITY a 'b'>]><r/>": "line 2: the DOCTYPE has declarations",
		"<r>&a;</r>":                           `"&a" is not one of XML's own entities`,
		"<r a='R&D'/>":                         "write &amp;",
		"<r>&#xD800;</r>":                      "not one of XML's own",
		"<r>\n\n<a></b></r>":                   `line 3: the element "b" ends within "a"`,
		"<r>\n<a b=":                           `line 2: the text ends within the element "r"`,
		"</r>":                                 "has not begun",
		"<r>1 < 2</r>":                         "write &lt;",
		"<r a=1/>":                             "is not a tag",
		"<r a/>":                               "is not a tag",
		"id,name":                              `"id,name" is not XML`,
		strings.Repeat("<a>", 101):             "nested more than 100 deep",
		"<r" + strings.Repeat(" a=''", 1001) + ">": "more than 1000 attributes",
	} {
		if _, err := tags(strings.NewReader(document)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", document, err, want)
		}
	}
	if _, err := tags(io.MultiReader(strings.NewReader("<r>"), endless('x'))); err == nil || !strings.Contains(err.Error(), "larger than 64 MiB") {
		t.Errorf("endless text gives %v", err)
	}
}
