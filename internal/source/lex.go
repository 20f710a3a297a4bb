package source

import (
	"slices"
	"strings"
)

// split divides text into lines, and each line into code and comments.
func split(text string) []line {
	var lines []line
	for content := range strings.SplitSeq(text, "\n") {
		lines = append(lines, line{text: content})
	}
	current := 0
	spread := func(span string, add func(*line, string)) {
		for part := range strings.SplitSeq(span, "\n") {
			add(&lines[current], part)
			current++
		}
		current--
	}
	addCode := func(l *line, part string) { l.code += part }
	addComment := func(l *line, part string) { l.comments = append(l.comments, part) }

	codeStart := 0
	for at := 0; at < len(text); {
		size, isComment := token(text[at:])
		if isComment {
			spread(text[codeStart:at], addCode)
			spread(strings.TrimSuffix(text[at+2:at+size], "*/"), addComment)
			codeStart = at + size
		}
		at += size
	}
	spread(text[codeStart:], addCode)
	return lines
}

// token measures the comment, literal, word or single character that text starts with.
func token(text string) (size int, isComment bool) {
	switch {
	case strings.HasPrefix(text, "//"):
		return lineComment(text), true
	case strings.HasPrefix(text, "/*"):
		return through(text, 2, "*/"), true
	case text[0] == '"' || text[0] == '\'':
		return quoted(text), false
	case isWordByte(text[0]):
		return word(text), false
	}
	return 1, false
}

func lineComment(text string) int {
	for i := 2; i < len(text); i++ {
		if text[i] == '\n' && text[i-1] != '\\' {
			return i
		}
	}
	return len(text)
}

// quoted ends an unclosed literal with its line, as in: #error don't
func quoted(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0], '\n':
			return i + 1
		}
	}
	return len(text)
}

// word measures a name, a number (1'000 is one), or a raw string with its prefix.
func word(text string) int {
	isNumber := text[0] >= '0' && text[0] <= '9'
	end := 0
	for end < len(text) && (isWordByte(text[end]) || isNumber && text[end] == '\'') {
		end++
	}
	if strings.HasPrefix(text[end:], `"`) && slices.Contains([]string{"R", "LR", "uR", "UR", "u8R"}, text[:end]) {
		delimiter, _, opened := strings.Cut(text[end+1:], "(")
		if opened && !strings.ContainsAny(delimiter, " \"\\\n") {
			return through(text, end+len(delimiter)+2, ")"+delimiter+`"`)
		}
	}
	return end
}

// through measures text up to the end of the first closer at or after start.
func through(text string, start int, closer string) int {
	if i := strings.Index(text[start:], closer); i >= 0 {
		return start + i + len(closer)
	}
	return len(text)
}

func isWordByte(b byte) bool {
	return b == '_' || b >= '0' && b <= '9' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z'
}
