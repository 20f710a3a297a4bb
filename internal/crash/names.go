package crash

import (
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// bareName drops a C++ function's parameters and result, as the scan's names do.
func bareName(signature string) string {
	if strings.HasPrefix(signature, "_Z") {
		signature = demangle.Filter(signature, demangle.NoClones)
	}
	if !strings.ContainsAny(signature, "( ") {
		return withoutClone(signature)
	}
	name, _, _ := strings.Cut(signature, " [clone ")
	// It may have been cut off.
	if start := strings.IndexByte(name, '('); start > 0 && !strings.Contains(name, ")") {
		name = name[:start]
	}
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

// withoutClone drops what compilers and linkers add to a C name, such as .isra.0, .cold and @@GLIBC_2.14.
func withoutClone(name string) string {
	if at := strings.IndexAny(name, ".@"); at > 0 && !strings.ContainsAny(name, "<:") {
		return name[:at]
	}
	return name
}

// PlainName is the same for a function under any compiler and tool: it has no template arguments, parameters or numbers of lambdas.
func PlainName(function string) string {
	if !strings.ContainsAny(function, "<({[$'") {
		return function
	}
	function = strings.NewReplacer("(anonymous namespace)::", "", "{anonymous}::", "").Replace(function)
	scope, operator, isOperator := strings.Cut(function, "operator")
	var plain strings.Builder
	depth := 0
	for _, c := range scope {
		switch {
		case strings.ContainsRune("<({[", c):
			depth++
		case strings.ContainsRune(">)}]", c):
			depth = max(0, depth-1)
		case depth == 0:
			plain.WriteRune(c)
		}
	}
	var parts []string
	for part := range strings.SplitSeq(strings.ReplaceAll(plain.String(), " const", ""), "::") {
		if part != "" && !strings.HasPrefix(part, "$_") && !strings.HasPrefix(part, "'lambda") {
			parts = append(parts, part)
		}
	}
	if isOperator {
		// The arguments of a template follow the operator's own signs.
		if signs := len(operator) - len(strings.TrimLeft(operator, "<=>")); strings.HasSuffix(operator, ">") && strings.Contains(operator[signs:], "<") {
			operator = operator[:signs+strings.IndexByte(operator[signs:], '<')]
		}
		if !strings.HasSuffix(scope, "::") && len(parts) > 0 {
			return strings.Join(parts, "::") + "operator" + operator
		}
		parts = append(parts, "operator"+strings.TrimRight(operator, " "))
	}
	return strings.Join(parts, "::")
}
