package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/report"
)

const (
	redrawEvery = 100 * time.Millisecond
	barCells    = 24
	eraseLine   = "\r\x1b[K"
	upward      = "\x1b[A"
)

// console is standard error: warnings, errors and, on a terminal, a progress bar.
type console struct {
	out      *os.File
	terminal bool
	// path shortens an absolute path for display.
	path func(string) string

	mutex sync.Mutex
	// drawn is when the bar was drawn, or zero if it is not showing. A panel has rows above the bar's.
	drawn time.Time
	above int
}

func newConsole(out *os.File) *console {
	return &console{out: out, terminal: isTerminal(out), path: func(path string) string { return path }}
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func wantsColour(file *os.File) bool { return isTerminal(file) && os.Getenv("NO_COLOR") == "" }

func (c *console) Progress(stage string, done, total int) {
	if !c.terminal || total == 0 {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if done < total && time.Since(c.drawn) < redrawEvery {
		return
	}
	bar := strings.Repeat("=", barCells*min(done, total)/total)
	fmt.Fprintf(c.out, "%s%s [%-*s] %d/%d", eraseLine, stage, barCells, bar, done, total)
	c.drawn = time.Now()
}

// panel shows rows in place of the bar.
func (c *console) panel(rows []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	width, height, err := term.GetSize(int(c.out.Fd()))
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	rows = rows[:min(len(rows), max(1, height-1))]
	for i, row := range rows {
		rows[i] = fit(row, width)
	}
	fmt.Fprint(c.out, c.erasure()+strings.Join(rows, "\n"))
	c.drawn, c.above = time.Now(), len(rows)-1
}

// erasure removes what is showing, and leaves the cursor where that began.
func (c *console) erasure() string {
	if c.drawn.IsZero() {
		return ""
	}
	text := eraseLine + strings.Repeat(upward+eraseLine, c.above)
	c.drawn, c.above = time.Time{}, 0
	return text
}

func (c *console) Warn(message string) { c.print("memward: warning: " + message) }

func (c *console) WarnAt(place finding.Location, message string) {
	c.Warn(fmt.Sprintf("%s:%d: %s", c.path(place.File), place.Line, message))
}

func (c *console) fail(message string) { c.print("memward: " + message) }

// print writes lines that may quote the user's files.
func (c *console) print(message string) {
	var text strings.Builder
	for line := range strings.Lines(message) {
		text.WriteString(report.Printable(strings.TrimSuffix(line, "\n")) + "\n")
	}
	c.replaceBar(text.String())
}

func (c *console) clear() { c.replaceBar("") }

func (c *console) replaceBar(text string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	fmt.Fprint(c.out, c.erasure()+text)
}
