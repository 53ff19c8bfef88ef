package pages

import (
	"regexp"
	"slices"
	"strings"
)

// gap stands for any lines on a line of its own, and within a line for any text.
const gap = "…"

// varying are the figures that differ from run to run, and then the padding that they move.
var varying = []struct {
	pattern *regexp.Regexp
	mask    string
}{
	{regexp.MustCompile(`\b(in|after|for) (\d[\d,.]* ?(h|min|ms|m|s) ?)+\b`), "$1 TIME "},
	{regexp.MustCompile(`\d[\d,.]*( \w+)?( a second|/s\b)`), "RATE"},
	{regexp.MustCompile(`\brejects-\d[\dTZ-]*`), "rejects-TIME"},
	{regexp.MustCompile(`([-_])[0-9a-f]{8,}\b`), "${1}ID"},
	{regexp.MustCompile(`(\S) +`), "$1 "},
	{regexp.MustCompile(`│ +`), "│ "},
	{regexp.MustCompile(`─+`), "─"},
}

// progress matches the lines that a command prints only when it takes some seconds.
var progress = regexp.MustCompile(`^[^:]+: [\d,]+( of [\d,]+)? rows(, [\d,]+/s)?(, \S+ left)?$|/s, lag [\d,]+$|^[\d,]+ rows? read$|has stalled: `)

// printedLines is a command's output as a page would show it.
func printedLines(output string) []string {
	lines := slices.DeleteFunc(splitLines(output), progress.MatchString)
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return lines
}

func masked(line string) string {
	for _, v := range varying {
		line = v.pattern.ReplaceAllString(line, v.mask)
	}
	return strings.TrimRight(line, " ")
}

func sameLine(shown, printed string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(masked(shown)), gap, ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(masked(printed))
}

func isGap(line string) bool { return strings.TrimSpace(line) == gap }

// matches says whether the lines on a page stand for those that were printed.
func matches(shown, printed []string) bool {
	for ; len(shown) > 0 && !isGap(shown[0]); shown, printed = shown[1:], printed[1:] {
		if len(printed) == 0 || !sameLine(shown[0], printed[0]) {
			return false
		}
	}
	if len(shown) == 0 {
		return len(printed) == 0
	}
	for skipped := range len(printed) + 1 {
		if matches(shown[1:], printed[skipped:]) {
			return true
		}
	}
	return false
}

// renewed is what a page should show of the printed lines. It keeps the gaps, and the number of lines between them.
func renewed(shown, printed []string) []string {
	var stretches [][]string
	for rest := shown; ; {
		end := slices.IndexFunc(rest, isGap)
		if end < 0 {
			stretches = append(stretches, rest)
			break
		}
		stretches, rest = append(stretches, rest[:end]), rest[end+1:]
	}
	last := len(stretches) - 1
	wanted := len(shown) - last
	if last == 0 || wanted > len(printed) {
		return keepingTrueLines(shown, printed)
	}
	var lines []string
	for i, stretch := range stretches {
		start := 0
		if i == last {
			start = len(printed) - wanted
		} else if i > 0 {
			start = likeliest(stretch, printed[:len(printed)-wanted+len(stretch)])
		}
		if i > 0 {
			lines = append(lines, gap)
		}
		lines = append(lines, keepingTrueLines(stretch, printed[start:start+len(stretch)])...)
		printed, wanted = printed[start+len(stretch):], wanted-len(stretch)
	}
	return lines
}

// keepingTrueLines is the printed lines, but for those that the page shows with a gap in them.
func keepingTrueLines(shown, printed []string) []string {
	lines := slices.Clone(printed)
	for i, line := range printed {
		if at := slices.IndexFunc(shown, func(s string) bool { return strings.Contains(s, gap) && !isGap(s) && sameLine(s, line) }); at >= 0 {
			lines[i] = shown[at]
		}
	}
	return lines
}

// likeliest finds where the most lines of a stretch are still the printed ones.
func likeliest(stretch, printed []string) (best int) {
	most := 0
	for start := range len(printed) - len(stretch) + 1 {
		same := 0
		for i, line := range stretch {
			if sameLine(line, printed[start+i]) {
				same++
			}
		}
		if same > most {
			best, most = start, same
		}
	}
	return best
}
