package coverage

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
	"html"
	"html/template"
	"io"
	"strings"

	"github.com/memward/memward/internal/cover"
	"github.com/memward/memward/internal/marked"
	"github.com/memward/memward/internal/report"
)

//go:embed page.html
var page string

// entry is a file or a function, which opens to show its code.
type entry struct {
	Name, Unknown string
	cover.Ratio
	IsOpen bool
	// code is put off, so that only one is in memory at a time.
	code func() template.HTML
}

func (e entry) Percent() string { return percent(e.Ratio) }

func (e entry) Code() template.HTML { return e.code() }

// HTML writes one page: the source files that can be read, then the disassembly of the functions that are in none of
// them. path shortens a file's.
func HTML(w io.Writer, c *cover.Coverage, path func(string) string) error {
	listing, err := c.Listing()
	if err != nil {
		return err
	}
	var files, functions []entry
	hasSource := map[*cover.Function]bool{}
	for _, file := range c.Sources(c.Lines()) {
		code := marked.Source(file.Path, func(line int) (int, int) { return file.Lines[line].Covered, file.Lines[line].All })
		if code == "" {
			continue
		}
		files = append(files, entry{Name: report.Printable(path(file.Path)), Ratio: file.Ratio(), code: func() template.HTML { return code }})
		for _, f := range file.Functions {
			hasSource[f.Function] = true
		}
	}
	for i := range c.Functions {
		if f := &c.Functions[i]; !hasSource[f] {
			functions = append(functions, entry{Name: report.Printable(f.Name()), Unknown: c.WhyUnknown(f), Ratio: c.Of(f).Blocks,
				code: func() template.HTML { return disassembly(c, f, listing) }})
		}
	}
	if len(files) == 1 {
		files[0].IsOpen = true
	}
	out := bufio.NewWriter(w)
	err = template.Must(template.New("").Parse(page)).Execute(out, map[string]any{
		"Style": marked.Style(), "Module": report.Printable(c.File.Path), "Summary": summary(c), "Files": files, "Functions": functions})
	return cmp.Or(err, out.Flush())
}

func disassembly(c *cover.Coverage, f *cover.Function, listing cover.Listing) template.HTML {
	var out strings.Builder
	for _, block := range f.Blocks {
		fmt.Fprintf(&out, "<span class=%s>", [...]string{"unknown", "none", "all"}[c.Statuses[block]])
		listing(c.Blocks[block].Address, c.Blocks[block].Size, func(address uint64, text string) {
			fmt.Fprintf(&out, "%8x  %s\n", address, html.EscapeString(text))
		})
		out.WriteString("</span>\n")
	}
	return template.HTML(out.String())
}
