package knowledge

import (
	"math"
	"path"
	"slices"
	"strings"
	"unicode"
)

// A term starts with one of these. They are stored, so they never change.
const (
	// Of a stack: a function, a file's name or a module, and a word of either.
	inFunction, inPlace, inWord = "f:", "p:", "w:"
	// Of a fix: a function, a file's name, a word of its path, and a file that was also on the stack.
	fixedFunction, fixedFile, fixedWord, fixedPlace = "h:", "t:", "u:", "b:"
	// Of a document.
	inText = "x:"
	// Each record has one of these, so they count the records.
	anyCrash, anyDocument = "crash", "document"
)

// vector gives terms their weights.
type vector map[string]float64

func (v vector) raise(term string, weight float64) { v[term] = max(v[term], weight) }

func (v vector) length(prefix string) (sum float64) {
	for term, weight := range v {
		if strings.HasPrefix(term, prefix) {
			sum += weight * weight
		}
	}
	return math.Sqrt(sum)
}

// nearness is how much a frame tells, by its depth.
func (f frame) nearness() float64 { return 1 / (1 + fading*float64(f.Depth)) }

func (s summary) terms() vector {
	v := vector{anyCrash: 0}
	for _, f := range s.Frames {
		if f.Function != "" {
			v.raise(inFunction+f.Function, f.nearness())
		}
		if f.Place != "" {
			v.raise(inPlace+path.Base(f.Place), f.nearness())
		}
		for _, word := range f.words() {
			v.raise(inWord+word, f.nearness())
		}
	}
	for _, function := range s.Functions {
		v[fixedFunction+function] = 1
	}
	for _, file := range s.Files {
		if v[fixedFile+path.Base(file)] = 1; v[inPlace+path.Base(file)] > 0 {
			v[fixedPlace+path.Base(file)] = 1
		}
		for _, word := range pathWords(file) {
			v[fixedWord+word] = 1
		}
	}
	return v
}

func (f frame) words() []string { return append(wordsOf(f.Function), pathWords(f.Place)...) }

func pathWords(file string) []string { return wordsOf(strings.TrimSuffix(file, path.Ext(file))) }

// wordsOf splits names at signs and at capitals.
func wordsOf(text string) (words []string) {
	for _, part := range strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
		start := 0
		for at := 1; at <= len(part); at++ {
			if at == len(part) || 'A' <= part[at] && part[at] <= 'Z' && 'a' <= part[at-1] && part[at-1] <= 'z' {
				if word := strings.ToLower(part[start:at]); len(word) > 1 && !slices.Contains(words[max(0, len(words)-8):], word) {
					words = append(words, word)
				}
				start = at
			}
		}
	}
	return words
}

func isSource(file string) bool {
	return slices.Contains([]string{".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".hh", ".rs", ".S"}, path.Ext(file))
}
