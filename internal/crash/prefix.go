package crash

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"
)

// origin is what a line's prefix tells of its writer.
type origin struct {
	// process is a sanitizer's or Valgrind's own mark, and writer the kernel's or a logger's.
	process, writer string
}

func (o origin) agrees(other origin) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	return agree(o.process, other.process) && agree(o.writer, other.writer)
}

var logPrefix = sync.OnceValue(func() *regexp.Regexp {
	const clock, logger = `\d\d:\d\d:\d\d(?:[.,]\d+)?`, `(?: [\w.-]+)? [\w./@()-]+(?:\[(\d+)\])?:(?: |$)`
	return regexp.MustCompile(`^(?:` + strings.Join([]string{
		`(?:[A-Z][a-z]{2} +\d+ ` + clock + `)(?:` + logger + `)?`, // syslog and journald
		`(?:[^\t]*\t[^\t]*\t\x{feff}?)?\d{4}-\d\d-\d\d[T ]` + clock + `(?:Z|[+-]\d\d:?\d\d)?(?: std(?:out|err) [FP]| [\w.-]+ [\w.@-]+\[(\d+)\]:| [\w.-]+ kernel:)?`, // the same, CI and containers
		`\d\d-\d\d ` + clock + ` +\d+ +\d+ [VDIWEF] [^:]*:`, // logcat
		clock,
		`(?:[\w.-]+ )?kernel:|kern +:\w+ *:|\d+,\d+,\d+,[-c+][^;]*;`, // dmesg -x and /dev/kmsg
		`[\w.-]+ +\|(?: |$)|\d+:(?: |$)|[#*E] `,                      // docker compose, ctest, TAP and pytest
	}, "|") + `)`)
})

// withoutPrefix removes what logs, mail and the tools themselves put before a line.
func withoutPrefix(line string) (text string, from origin) {
	const mostPrefixes = 12
	for range mostPrefixes {
		line = strings.TrimLeft(line, " \t>|\u00a0")
		length := 0
		switch {
		case line == "":
		case line[0] == '#' && len(line) > 1 && line[1] != ' ':
			length = dockerStep(line)
		case strings.HasPrefix(line, "*#"):
			length = 1
		case line[0] == '[':
			length = bracketed(line, &from)
		case line[0] == '<' && len(line) > 2 && isDigit(line[1]) && line[2] == '>':
			length = 3
		case strings.HasPrefix(line, "=="):
			if process, _, isClosed := strings.Cut(line[2:], "=="); isClosed && process != "" && process[0] != '=' && len(process) < 40 {
				// Valgrind may put the time first.
				from.process, length = process[strings.LastIndexByte(process, ' ')+1:], len(process)+4
			}
		default:
			if match := logPrefix().FindStringSubmatch(line); match != nil {
				if length = len(match[0]); match[1]+match[2] != "" {
					from.writer = match[1] + match[2]
				}
			} else if at := strings.Index(line, "=="); at > 0 && at+2 < len(line) && isDigit(line[at+2]) && strings.HasPrefix(strings.TrimLeft(line[at+2:], "0123456789"), "==") {
				length = at
			}
		}
		if length == 0 {
			break
		}
		line = line[length:]
	}
	return strings.TrimSpace(line), from
}

// bracketed gives the length of a time or a tag in brackets. The kernel's tag for a task or a CPU is the writer.
func bracketed(line string, from *origin) int {
	const longest = 64
	inside, rest, isClosed := strings.Cut(line[1:min(len(line), longest)], "]")
	if !isClosed || strings.ContainsAny(inside, "<)") || strings.TrimSpace(rest) == "" && (inside == "" || !isDigit(inside[len(inside)-1]) && !strings.Contains(inside, ".")) {
		return 0
	}
	if tag := strings.TrimSpace(inside); len(tag) > 1 && (tag[0] == 'T' || tag[0] == 'C') && strings.Trim(tag[1:], "0123456789") == "" {
		from.writer = tag
	}
	return len(inside) + 2
}

// dockerStep gives the length of such as "#12 34.56 ".
func dockerStep(line string) int {
	words := strings.SplitN(line, " ", 3)
	if len(words) < 2 || !strings.Contains(words[1], ".") || strings.Trim(words[0][1:]+words[1], "0123456789.") != "" {
		return 0
	}
	return len(words[0]) + 1 + len(words[1])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// unescape undoes colours, a console's returns, and the escapes of syslog and Docker, which may make several lines of one.
func unescape(line string) string {
	if entry := new(struct{ Log string }); strings.HasPrefix(line, `{"log":`) && json.Unmarshal([]byte(line), entry) == nil {
		line = strings.TrimSuffix(entry.Log, "\n")
	}
	if strings.Contains(line, "#01") || strings.Contains(line, "#033[") {
		line = syslogEscapes().Replace(line)
	}
	return WithoutColour(strings.ReplaceAll(strings.ToValidUTF8(strings.Trim(line, "\r\x00"), "?"), "\r", "\n"))
}

var syslogEscapes = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("#011", " ", "#012", "\n", "#015", "", "#033[", "\x1b[")
})

// WithoutColour removes the escape sequences that colour text.
func WithoutColour(text string) string {
	if !strings.Contains(text, "\x1b[") {
		return text
	}
	var plain strings.Builder
	for {
		before, after, found := strings.Cut(text, "\x1b[")
		plain.WriteString(before)
		if !found {
			return plain.String()
		}
		if text = strings.TrimLeft(after, "0123456789;"); strings.HasPrefix(text, "m") || strings.HasPrefix(text, "K") {
			text = text[1:]
		}
	}
}

// unwrap joins a frame and the line below, if that is the rest of it.
func unwrap(start, rest string) (whole string, isWrapped bool) {
	last := start[strings.LastIndexByte(start, ' ')+1:]
	isOneWord, isOpen := !strings.Contains(rest, " "), strings.Count(start, "(") > strings.Count(start, ")")
	hasPlace := strings.Contains(last, ":") && isDigit(last[len(last)-1]) || strings.HasSuffix(last, "]")
	// A string among gdb's arguments may have parentheses.
	isPlaced := strings.Contains(start, ") at ") && hasPlace || strings.Contains(start, ") from /")
	isOpen = isOpen && !isPlaced
	isPlace := rest[0] == '(' && strings.Contains(rest, "+0x") || isOneWord && strings.ContainsAny(rest, "/.:") && strings.Trim(rest, ".[]()") != "" && !strings.HasSuffix(rest, ":")
	switch {
	case isOneWord && !hasPlace && strings.Contains(last, "/") && !strings.Contains(last, "+0x") && (isPlace || isOpen) && rest[0] != '(',
		isOneWord && hasPlace && strings.Trim(rest, "0123456789:") == "":
		return start + rest, true
	case isOpen, last == "in", last == "at", last == "from", strings.HasPrefix(last, "0x") && len(start) < 32, strings.HasPrefix(rest, "(BuildId"):
	case !hasPlace && (isPlace || rest[0] == '(' || strings.HasPrefix(rest, "at ") || strings.HasPrefix(rest, "from ") || strings.HasPrefix(rest, "const ")):
	case isOneWord && rest[0] == '[' && strings.Contains(last, "+0x") && strings.Trim(rest, ".[]") != "":
	default:
		return "", false
	}
	return start + " " + rest, true
}
