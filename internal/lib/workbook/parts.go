package workbook

import (
	"fmt"
	"strings"
)

const (
	mainSpace     = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	documentSpace = "http://schemas.openxmlformats.org/officeDocument/2006"
	packageSpace  = "http://schemas.openxmlformats.org/package/2006"
	contentType   = "application/vnd.openxmlformats-officedocument."
)

func sheetPart(number int) string { return fmt.Sprintf("xl/worksheets/sheet%d.xml", number) }

type fixedPart struct{ name, content string }

// fixedParts are all but the sheets.
func fixedParts(names []string, memo []byte) ([]fixedPart, error) {
	override := func(part, kind string) string {
		return fmt.Sprintf(`<Override PartName="/%s" ContentType="%s%s+xml"/>`, part, contentType, kind)
	}
	link := func(number int, kind, target string) string {
		return fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/relationships/%s" Target="%s"/>`, number, documentSpace, kind, target)
	}
	linksOf := func(links string) string {
		return `<Relationships xmlns="` + packageSpace + `/relationships">` + links + `</Relationships>`
	}
	var types, links, sheets strings.Builder
	for i, name := range names {
		types.WriteString(override(sheetPart(i+1), "spreadsheetml.worksheet"))
		links.WriteString(link(i+1, "worksheet", strings.TrimPrefix(sheetPart(i+1), "xl/")))
		fmt.Fprintf(&sheets, `<sheet name="%s" sheetId="%d" r:id="rId%[2]d"/>`, strings.ReplaceAll(string(appendEscaped(nil, name)), `"`, "&quot;"), i+1)
	}
	properties, err := appendMemo(nil, memo)
	return []fixedPart{
		{"[Content_Types].xml", `<Types xmlns="` + packageSpace + `/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` + override("xl/workbook.xml", "spreadsheetml.sheet.main") +
			override("xl/styles.xml", "spreadsheetml.styles") + override("docProps/custom.xml", "custom-properties") + types.String() + `</Types>`},
		{"_rels/.rels", linksOf(link(1, "officeDocument", "xl/workbook.xml") + link(2, "custom-properties", "docProps/custom.xml"))},
		{"xl/workbook.xml", `<workbook xmlns="` + mainSpace + `" xmlns:r="` + documentSpace + `/relationships">` +
			`<bookViews><workbookView/></bookViews><sheets>` + sheets.String() + `</sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", linksOf(links.String() + link(len(names)+1, "styles", "styles.xml"))},
		{"xl/styles.xml", stylesPart()},
		{"docProps/custom.xml", `<Properties xmlns="` + documentSpace + `/custom-properties" xmlns:vt="` + documentSpace + `/docPropsVTypes">` +
			string(properties) + `</Properties>`},
	}, err
}

func stylesPart() string {
	const general, firstOwn = 0, 164
	const style = `<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`
	codes := []string{`yyyy\-mm\-dd`, `yyyy\-mm\-dd\ hh:mm:ss`, `yyyy\-mm\-dd\ hh:mm:ss.000`, "hh:mm:ss", "hh:mm:ss.000", "0"} // from dateStyle on
	for places := range mostPlaces {
		codes = append(codes, "0."+strings.Repeat("0", places+1))
	}
	var formats, styles strings.Builder
	fmt.Fprintf(&styles, style+style+style, general, 0, textFormat, 1, textFormat, 0)
	for i, code := range codes {
		fmt.Fprintf(&formats, `<numFmt numFmtId="%d" formatCode="%s"/>`, firstOwn+i, code)
		fmt.Fprintf(&styles, style, firstOwn+i, 0)
	}
	const font = `<sz val="11"/><name val="Calibri"/><family val="2"/>`
	return fmt.Sprintf(`<styleSheet xmlns="%s"><numFmts count="%d">%s</numFmts>`+
		`<fonts count="2"><font>`+font+`</font><font><b/>`+font+`</font></fonts>`+
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>`+
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>`+
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="%d">%s</cellXfs>`+
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
		mainSpace, len(codes), formats.String(), dateStyle+len(codes), styles.String())
}
