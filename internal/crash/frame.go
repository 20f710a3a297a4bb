package crash

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/memward/memward/internal/finding"
)

// signalFrame stands between a signal's handler and what was interrupted.
const signalFrame = "<signal handler called>"

// frame is a line of a stack.
type frame struct {
	finding.Location
	text   string
	number int64
	// wraps counts the lines that it has been joined with.
	wraps int
	// isFirst says that it starts a stack, and isCertain that no other text looks like it.
	isListed, isNumbered, isFirst, isCertain, isGuess bool
}

func (f frame) isKernel() bool { return isKernel(f.Location) }

// readFrame reads a line that is nothing but a frame. Under a title, a function's name is enough.
func readFrame(text string, isTitled bool) (f frame, ok bool) {
	f = frame{text: text, isListed: true}
	word, rest, _ := strings.Cut(text, " ")
	digits := strings.TrimPrefix(word, "#")
	switch rest = strings.TrimSpace(rest); {
	case text == "":
	case digits != "" && len(digits) < 8 && strings.Trim(digits, "0123456789") == "":
		// git takes a line that starts with # for a comment, so people remove those.
		f.isNumbered, f.number = true, number(digits)
		f.isFirst = f.number == 0
		ok = f.readNumbered(strings.TrimPrefix(rest, "in ")) && (word[0] == '#' || strings.HasPrefix(rest, "0x") && f.Function+f.Module != "" || f.Line > 0 && isName(f.Function) || f.isKernel())
	case (word == "at" || word == "by") && strings.HasPrefix(rest, "0x"):
		f.isFirst, ok = word == "at", f.readValgrinds(rest)
	case strings.HasPrefix(word, "0x") && (strings.HasPrefix(rest, "in ") || strings.HasPrefix(rest, "(/")):
		ok = f.readNumbered(text) && !strings.HasPrefix(rest, "in thread T")
	case f.readKernels(text, isTitled), f.readBacktraces(text):
		ok = true
	case isName(word) && (strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "at ") && !strings.Contains(rest[3:], " ")) && !strings.HasSuffix(word, ":"):
		ok = f.readNumbered(text) && f.Line > 0 && f.Function == withoutClone(word)
	}
	return f, ok
}

var afterPrefix = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`#\d+ +0x[0-9a-f]+ .*|#\d+ +[\w:]+ \S+:\d+.*|\b(?:at|by) 0x[0-9A-F]+: .*|(?:\? )?[\w.]+\+0x[0-9a-f]+/0x[0-9a-f]+(?: \[\w+\])?$`)
})

// findFrame reads a frame that follows a prefix of some unknown kind.
func findFrame(text string, isTitled bool) (frame, bool) {
	if !strings.Contains(text, "0x") && !strings.Contains(text, "#") {
		return frame{}, false
	}
	f, ok := readFrame(afterPrefix().FindString(text), false)
	// The kernel names places in many other lines.
	return f, ok && (!f.isKernel() || f.isNumbered || isTitled && !strings.Contains(text, " at"))
}

func isName(word string) bool {
	return word != "" && !isDigit(word[0]) && !strings.ContainsFunc(word, func(c rune) bool {
		return c != '_' && c != '.' && c != ':' && c != '$' && (c < '0' || c > '9') && (c|' ' < 'a' || c|' ' > 'z')
	})
}

// readNumbered reads what follows the number in a sanitizer's frame, gdb's or the crash utility's.
func (f *frame) readNumbered(text string) bool {
	var address uint64
	if word, rest, _ := strings.Cut(text, " "); strings.HasPrefix(word, "0x") {
		address, text, f.isCertain = hexadecimal(word), strings.TrimPrefix(strings.TrimSpace(rest)+" ", "in "), true
	} else if word == "pc" {
		// Android's is "pc OFFSET MODULE (FUNCTION+OFFSET)".
		words := append(strings.Fields(rest), "", "", "")
		name, _, _ := strings.Cut(strings.TrimPrefix(words[2], "("), "+")
		f.Offset, f.Module, f.Function, f.isCertain = hexadecimal(words[0]), words[1], bareName(strings.Split(name, "(")[0]), words[1] != ""
		return f.isCertain
	} else if strings.HasPrefix(text, "[") || strings.Contains(text, " at ffff") {
		return f.readCrashUtilitys(text)
	}
	text, build, _ := strings.Cut(text, "(BuildId:")
	switch text = strings.TrimSpace(text); {
	case text == signalFrame:
		f.Function = text
	case strings.HasSuffix(text, "(<unknown module>)"):
		f.Function = bareName(strings.TrimSpace(strings.TrimSuffix(text, "(<unknown module>)")))
	case f.readDebuggers(text):
		f.isCertain = f.isCertain || f.Line > 0 || strings.ContainsAny(text, "=_")
	default:
		f.readSanitizers(text, strings.Trim(build, ") "))
		f.isCertain = f.isCertain || f.Line > 0 || f.Module != "" || strings.Contains(text, "_") && isName(text)
		return f.isCertain || isName(text) || text == "<null> <null>"
	}
	if f.Function == "" && f.File == "" && !strings.Contains(text, "<unknown module>") {
		f.Offset = address
	}
	return true
}

// readSanitizers reads "FUNCTION FILE:LINE:COLUMN", "FUNCTION (MODULE+0xOFFSET)", or TSan's, which has both.
func (f *frame) readSanitizers(text, build string) {
	// A module's path may hold parentheses of its own, as in "/bin/a (deleted)".
	if start := lastOutside(strings.TrimSuffix(text, ")"), '('); strings.HasSuffix(text, ")") && (start == 0 || start > 0 && text[start-1] == ' ') {
		module, offset, hasOffset := strings.Cut(text[start+1:len(text)-1], "+0x")
		if text = strings.TrimSpace(text[:start]); hasOffset || !strings.Contains(module, ":") {
			f.Module, f.BuildID, f.Offset = strings.TrimSuffix(module, ":x86_64"), build, hexadecimal(offset)
		} else {
			text += " " + module
		}
	}
	if start := strings.LastIndex(text, " ("); strings.HasSuffix(text, "]") && start > 0 {
		// A program's own backtrace may be "FUNCTION+0xOFFSET (FILE:LINE) [ADDRESS]".
		place, _, _ := strings.Cut(text[start+2:], ")")
		text = text[:start] + " " + place
	}
	function, place := splitAtFile(strings.TrimSuffix(text, " <null>"))
	function, _, _ = strings.Cut(strings.TrimSuffix(function, " at"), "+0x")
	if f.Function = bareName(strings.TrimPrefix(function, "<null>")); f.setPlace(place) {
		f.Module, f.BuildID, f.Offset = "", "", 0
	}
}

// setPlace reads "FILE", "FILE:LINE" or "FILE:LINE:COLUMN", and reports whether there is a file.
func (f *frame) setPlace(place string) bool {
	var numbers []int
	for range 2 {
		if at := strings.LastIndexByte(place, ':'); at >= 0 && strings.Trim(place[at+1:], "0123456789?") == "" {
			place, numbers = place[:at], append([]int{int(number(place[at+1:]))}, numbers...)
		}
	}
	// An object file stands for a source of the sanitizer's own.
	if place != "??" && !strings.HasSuffix(place, ".o") {
		f.File, f.Line, f.Column = place, append(numbers, 0)[0], append(numbers, 0, 0)[1]
	}
	return f.File != ""
}

// readDebuggers reads "FUNCTION (ARGUMENTS) at FILE:LINE", or with "from LIBRARY", or with neither.
func (f *frame) readDebuggers(text string) bool {
	start := strings.Index(text, " (")
	for depth, at := 0, 0; at < len(text); at++ {
		// A template's arguments may have parentheses of their own.
		if depth += strings.Count(text[at:at+1], "<") - strings.Count(text[at:at+1], ">"); depth == 0 && strings.HasPrefix(text[at:], " (") && !strings.HasPrefix(text[at:], " (anon") {
			start = at
			break
		}
	}
	if start <= 0 {
		return false
	}
	arguments := text[start+2:]
	first := arguments[:strings.IndexAny(arguments+")", "=,) ")]
	if after := arguments[len(first):]; first != "" && first != "..." && !strings.HasPrefix(after, "=") || strings.Contains(text[:start], " /") {
		return false
	}
	if f.Function = bareName(text[:start]); f.Function == "??" {
		f.Function = ""
	}
	if at := strings.LastIndex(arguments, ") at "); at >= 0 {
		f.setPlace(strings.TrimSpace(arguments[at+len(") at "):]))
	} else if at := strings.LastIndex(arguments, ") from "); at >= 0 {
		f.Module = arguments[at+len(") from "):]
	}
	return true
}

// readValgrinds reads "ADDRESS: FUNCTION (FILE:LINE)" or "ADDRESS: FUNCTION (in MODULE)".
func (f *frame) readValgrinds(text string) bool {
	address, text, isFrame := strings.Cut(text, ":")
	text, place := strings.TrimSpace(text), ""
	if start := strings.LastIndex(text, " ("); start > 0 {
		text, place = text[:start], strings.TrimSuffix(text[start+2:], ")")
	}
	if module, isModule := strings.CutPrefix(place+" ", "in "); isModule {
		f.Module = strings.TrimSpace(module)
	} else {
		f.setPlace(place)
	}
	switch f.isCertain = true; text {
	case "???":
		f.Offset = hexadecimal(address)
	case "(below main)":
		f.Function = "__libc_start_main"
	default:
		f.Function = bareName(strings.TrimSuffix(text, " (UnknownInlinedFun)"))
	}
	return isFrame && !strings.Contains(address, " ")
}

var backtraceFrame = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\d+ )?(\S*)\(([\w.$]*)\+0x([0-9a-f]+)\) ?\[0x[0-9a-f]+\]$|^(\S+?)(?:\(\))? ?\[0x([0-9a-f]+)\]$`)
})

// readBacktraces reads a line of glibc's backtrace_symbols: "MODULE(FUNCTION+0xOFFSET) [ADDRESS]".
func (f *frame) readBacktraces(text string) bool {
	if !strings.HasSuffix(text, "]") || !strings.Contains(text, "[0x") {
		return false
	}
	m := backtraceFrame().FindStringSubmatch(text)
	if m == nil {
		return false
	}
	if f.Module, f.Function, f.isCertain = m[1]+m[4], bareName(m[2]), m[3] != "" || strings.Contains(m[4], "/"); f.Function != "" {
		f.FunctionOffset = hexadecimal(m[3])
	} else {
		f.Offset = hexadecimal(cmp.Or(m[3], m[5]))
	}
	return true
}

// splitAtFile copes with spaces in a signature, and in an absolute path.
func splitAtFile(text string) (function, place string) {
	for at, depth := 0, 0; at < len(text); at++ {
		switch {
		case text[at] == '(':
			depth++
		case text[at] == ')':
			depth--
		case depth == 0 && strings.HasPrefix(text[at:], " /"):
			return text[:at], text[at+1:]
		}
	}
	if at := strings.LastIndexByte(text, ' '); at >= 0 && strings.ContainsAny(text[at:], "./?") && !strings.HasSuffix(text, ")") {
		return text[:at], text[at+1:]
	}
	return text, ""
}
