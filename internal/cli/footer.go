package cli

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/memward/memward/internal/report"
)

// footer is rows at the bottom of a terminal that another program writes to as well. Its output scrolls above them.
type footer struct {
	out *os.File
	// height is the terminal's when the rows were set aside, or 0.
	height int
}

const (
	saveCursor, restoreCursor = "\x1b7", "\x1b8"
	// index moves down a row in the same column, and scrolls if it has to.
	index = "\x1bD"
)

func footerRows(height int) int { return min(12, height/2) }

func (f *footer) draw(rows []string) {
	width, height, err := term.GetSize(int(f.out.Fd()))
	group, _ := unix.IoctlGetInt(int(f.out.Fd()), unix.TIOCGPGRP) // it is 0 for a terminal that is not ours
	if err != nil || height < 4 || group != 0 && group != unix.Getpgrp() {
		return
	}
	var text strings.Builder
	count := footerRows(height)
	if height != f.height {
		f.remove()
		fmt.Fprintf(&text, "%s\x1b[%dA%s\x1b[1;%dr%s", strings.Repeat(index, count), count, saveCursor, height-count, restoreCursor)
		f.height = height
	}
	text.WriteString(saveCursor)
	for i := range count {
		fmt.Fprintf(&text, "\x1b[%d;1H\x1b[K", height-count+1+i)
		// The first is left empty, to set the table apart.
		if i > 0 && i <= len(rows) {
			text.WriteString(fit(rows[i-1], width))
		}
	}
	fmt.Fprint(f.out, text.String()+restoreCursor)
}

func (f *footer) remove() {
	if f.height > 0 {
		fmt.Fprint(f.out, saveCursor+"\x1b[r"+restoreCursor+"\x1b[J")
		f.height = 0
	}
}

// fit cuts a row to a terminal's width, since a wrapped one could not be erased.
func fit(row string, width int) string {
	glyphs := []rune(report.Printable(row))
	return string(glyphs[:min(len(glyphs), max(width-1, 0))])
}
