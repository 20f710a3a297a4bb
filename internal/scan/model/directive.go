package model

import (
	"strconv"
	"strings"
)

// A width or precision that is not a number.
const (
	absent  = -1
	starred = -2
)

// directive is one conversion of a printf or scanf format, and the plain text before it.
type directive struct {
	// plain is the number of characters before the conversion.
	plain            int
	flags            string
	width, precision int
	size             string
	// verb is 0 for the text after the last conversion.
	verb byte
}

// parseFormat takes a format apart. It gives up on numbered arguments and on a conversion that is cut off.
func parseFormat(format string, scanning bool) (directives []directive, ok bool) {
	next := directive{}
	for {
		text, rest, found := strings.Cut(format, "%")
		next.plain += len(text)
		if !found {
			return append(directives, next), true
		}
		if format, found = strings.CutPrefix(rest, "%"); found {
			next.plain++
			continue
		}
		flags, sizes := "-+ #0'I", "hlLqjzt"
		if scanning {
			flags, sizes = "*'", sizes+"m"
		}
		next.flags, format = span(format, flags)
		next.width, format = count(format)
		next.precision = absent
		if rest, found := strings.CutPrefix(format, "."); found {
			if next.precision, format = count(rest); next.precision == absent {
				next.precision = 0
			}
		}
		next.size, format = span(format, sizes)
		if format == "" || strings.HasPrefix(strings.TrimLeft(format, "0123456789"), "$") || format[0] == 0 {
			return nil, false
		}
		next.verb, format = format[0], format[1:]
		if scanning && next.verb == '[' {
			// A bracket right at the start is a member of the set.
			format = strings.TrimPrefix(strings.TrimPrefix(format, "^"), "]")
			if _, format, found = strings.Cut(format, "]"); !found {
				return nil, false
			}
		}
		directives, next = append(directives, next), directive{}
	}
}

func span(text, set string) (prefix, rest string) {
	rest = strings.TrimLeft(text, set)
	return text[:len(text)-len(rest)], rest
}

func count(text string) (int, string) {
	if rest, found := strings.CutPrefix(text, "*"); found {
		return starred, rest
	}
	digits, rest := span(text, "0123456789")
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return absent, rest
	}
	return int(n), rest
}

// characterWidth returns the width of the characters of a string conversion.
func (d directive) characterWidth() int64 {
	if strings.Contains(d.size, "l") || d.verb == 'S' || d.verb == 'C' {
		return wide
	}
	return 1
}

// integerSize returns the size of an integer conversion's operand.
func (d directive) integerSize(pointerSize int64) int64 {
	switch d.size {
	case "hh":
		return 1
	case "h":
		return 2
	case "":
		return 4
	case "l", "z", "t":
		return pointerSize
	}
	return 8
}
