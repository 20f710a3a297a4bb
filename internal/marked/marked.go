// Package marked shows source files as HTML, with a mark on each line for how much of it has run.
package marked

import (
	"bufio"
	"bytes"
	_ "embed"
	"fmt"
	"html"
	"html/template"
	"os"
	"strings"
)

// largestSource is the largest file whose text is shown.
const largestSource = 16 << 20

//go:embed style.css
var style string

// Style is the style sheet of a page of coverage.
func Style() template.CSS { return template.CSS(style) }

// Source is a file's lines, or empty if it cannot be read. counts tells how many of a line's things were reached, of how many.
// A template's loop would take seconds on a large program.
func Source(path string, counts func(line int) (reached, all int)) template.HTML {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largestSource {
		return ""
	}
	text, _ := os.ReadFile(path) // what cannot be read has no lines
	var out strings.Builder
	lines := bufio.NewScanner(bytes.NewReader(text))
	lines.Buffer(nil, largestSource+1)
	for number := 1; lines.Scan(); number++ {
		code := html.EscapeString(strings.ToValidUTF8(lines.Text(), "\uFFFD"))
		reached, all := counts(number)
		class := "some"
		switch reached {
		case 0:
			class = "none"
		case all:
			class = "all"
		}
		if all == 0 {
			fmt.Fprintf(&out, "%6d %7s  %s\n", number, "", code)
		} else {
			fmt.Fprintf(&out, "<span class=%s>%6d %7s  %s</span>\n", class, number, fmt.Sprintf("%d/%d", reached, all), code)
		}
	}
	return template.HTML(out.String())
}
