// Package source reads C and C++ text just far enough to show a line, to tell
// code from comments, and to find the comments that suppress findings.
package source

import (
	"strings"
	"unicode/utf8"
)

// File is a parsed source file. Lines count from 1.
type File struct {
	lines []line
	// ignored holds the kinds that comments suppress.
	ignored map[ignore]bool
	// Mistakes are the ignore comments that could not be understood.
	Mistakes []Mistake
}

type line struct {
	text, code string
	// comments holds the part of each comment that is on this line, without its markers.
	comments []string
}

// Parse reads a file's content, which need not be valid in any language.
func Parse(data []byte) *File {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	text = strings.TrimPrefix(text, "\ufeff")
	f := &File{lines: split(text), ignored: map[ignore]bool{}}
	f.readIgnores()
	return f
}

// Text is a line as written. Each byte that is not UTF-8 becomes '?', so columns still hold.
func (f *File) Text(number int) string { return validUTF8(f.line(number).text) }

// Code is a line without its comments and the space around it.
func (f *File) Code(number int) string { return validUTF8(strings.TrimSpace(f.line(number).code)) }

// Neighbours are the nearest lines of code above and below a line.
func (f *File) Neighbours(number int) (above, below string) {
	for n := min(number-1, len(f.lines)); n >= 1 && above == ""; n-- {
		above = f.Code(n)
	}
	for n := number + 1; n <= len(f.lines) && below == ""; n++ {
		below = f.Code(n)
	}
	return above, below
}

func (f *File) line(number int) line {
	if number < 1 || number > len(f.lines) {
		return line{}
	}
	return f.lines[number-1]
}

func validUTF8(text string) string {
	valid := []byte(text)
	for i := 0; i < len(valid); {
		r, size := utf8.DecodeRune(valid[i:])
		if r == utf8.RuneError && size == 1 {
			valid[i] = '?'
		}
		i += size
	}
	return string(valid)
}
