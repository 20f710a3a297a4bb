package report

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	tabStop = 8
	// A long line is shown from this many cells before the caret, to as many after.
	excerptReach = 100
)

// Printable replaces the characters that could steer a terminal or reorder its text.
func Printable(text string) string {
	return strings.Map(printableRune, text)
}

func printableRune(r rune) rune {
	switch {
	case ' ' <= r && r <= '~':
	case r == '\t':
		return ' '
	case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
		return unicode.ReplacementChar
	}
	return r
}

// excerpt prepares a source line for display, and says how many cells come before a byte column.
func excerpt(line string, column int) (shown string, indent int) {
	var glyphs []rune
	caret, cell := 0, 0
	for offset, r := range line {
		repeat := 1
		if r == '\t' {
			repeat = tabStop - cell%tabStop
		}
		for range repeat {
			glyphs = append(glyphs, printableRune(r))
			cell += runeCells(printableRune(r))
		}
		if offset < column-1 {
			caret = len(glyphs)
		}
	}
	before, after := string(glyphs[:caret]), string(glyphs[caret:])
	if len(glyphs) > 2*excerptReach {
		if caret > excerptReach {
			before = "..." + string(glyphs[caret-excerptReach:caret])
		}
		if len(glyphs)-caret > excerptReach {
			after = string(glyphs[caret:caret+excerptReach]) + "..."
		}
	}
	return before + after, cells(before)
}

func padded(text string, toCells int) string {
	return Printable(text) + strings.Repeat(" ", toCells-cells(text))
}

// cells is how wide the printable form of a text is on a terminal.
func cells(text string) int {
	total := 0
	for _, r := range text {
		if r <= unicode.MaxASCII {
			total++
			continue
		}
		total += runeCells(printableRune(r))
	}
	return total
}

func runeCells(r rune) int {
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}
