package packaging

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// No test builds the image. This one keeps its file in step with the checkout.
func TestTheContainerFileFitsTheCheckout(t *testing.T) {
	s := shell{T: t, dir: ".."}
	file := s.run("cat", "packaging/Containerfile")
	s.has(file, "/golang:"+regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(s.run("cat", "go.mod"))[1]+"-")
	for _, m := range regexp.MustCompile(`(?m)^RUN (.*)`).FindAllStringSubmatch(file, -1) {
		_, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(m[1]), "")
		s.must(err)
	}
	for _, m := range regexp.MustCompile(` (?:/src/|\./)?(go\.mod|go\.sum|LICENSE|(?:cmd|scripts|packaging)/\S+)`).FindAllStringSubmatch(file, -1) {
		_, err := os.Stat("../" + m[1])
		s.must(err)
	}
}
