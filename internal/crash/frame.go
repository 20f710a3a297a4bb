package crash

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/memward/memward/internal/finding"
)

var (
	framePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^#\d+ +0x[0-9a-f]+(?: +(?:in )?(.*?))??(?: ?\(BuildId: ([0-9a-f]+)\))?$`)
	})
	// A module's path may hold parentheses of its own, as in "/bin/a (deleted)".
	modulePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(.*) )?\(((?:[^()]|\([^()]*\))+)\+0x([0-9a-f]+)\)$`)
	})
	sourcePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.*?)(?::(\d+))?(?::(\d+))?$`) })
)

// parseFrame reads "#1 0xADDRESS in FUNCTION FILE:LINE:COLUMN", or the same with "(MODULE+0xOFFSET)" for the file.
func parseFrame(line string) (frame finding.Location, ok bool) {
	match := framePattern().FindStringSubmatch(line)
	if match == nil {
		return frame, false
	}
	text := strings.TrimSpace(strings.TrimSuffix(match[1], "(<unknown module>)"))
	if module := modulePattern().FindStringSubmatch(text); module != nil {
		offset, _ := strconv.ParseUint(module[3], 16, 64) // too many digits give the largest offset
		return finding.Location{Function: bareName(module[1]), Module: module[2], BuildID: match[2], Offset: offset}, true
	}
	function, place := splitAtFile(text)
	source := sourcePattern().FindStringSubmatch(place)
	return finding.Location{Function: bareName(function), File: source[1], Line: int(number(source[2])), Column: int(number(source[3]))}, true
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
	if at := strings.LastIndexByte(text, ' '); at >= 0 && strings.Contains(text[at:], ".") {
		return text[:at], text[at+1:]
	}
	return text, ""
}

// bareName drops a C++ function's parameters and result, as the scan's names do.
func bareName(signature string) string {
	name := signature
	if end := strings.LastIndexByte(name, ')'); end >= 0 && !strings.ContainsAny(name[end:], ":>") {
		if start := lastOutside(name[:end], '('); start > 0 && !strings.HasSuffix(name[:start], "operator") {
			name = name[:start]
		}
	}
	// An operator's name may hold spaces and unpaired brackets.
	scope, _, _ := strings.Cut(name, "operator")
	return name[lastOutside(strings.NewReplacer("<", "(", ">", ")").Replace(scope), ' ')+1:]
}

// lastOutside finds the last target that is not between parentheses, or gives -1.
func lastOutside(text string, target byte) int {
	for at, depth := len(text)-1, 0; at >= 0; at-- {
		switch {
		case depth == 0 && text[at] == target:
			return at
		case text[at] == ')':
			depth++
		case text[at] == '(':
			depth--
		}
	}
	return -1
}
