package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/spelling"
)

type ignore struct {
	line int
	kind finding.Kind
}

// Mistake is an ignore comment that has no effect.
type Mistake struct {
	Line    int
	Message string
}

// Ignores reports whether a comment suppresses findings of the kind on a line.
func (f *File) Ignores(number int, kind finding.Kind) bool { return f.ignored[ignore{number, kind}] }

func (f *File) readIgnores() {
	for i, l := range f.lines {
		for _, comment := range l.comments {
			// Another tool's comment may come first: // NOLINT // memward:ignore …
			for part := range strings.SplitSeq(comment, "//") {
				if names, ok := directive(part); ok {
					f.addIgnore(i+1, names)
				}
			}
		}
	}
}

// directive returns the kinds that "memward:ignore KIND[,KIND…] reason" names.
func directive(comment string) (names []string, ok bool) {
	rest := strings.ToLower(strings.TrimLeftFunc(comment, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("/*!<", r)
	}))
	for _, word := range []string{"memward", ":", "ignore"} {
		if rest, ok = strings.CutPrefix(strings.TrimSpace(rest), word); !ok {
			return nil, false
		}
	}
	list := ""
	for word := range strings.FieldsSeq(strings.TrimPrefix(rest, ":")) {
		// A comma after the last kind may start the reason instead.
		next, _, _ := strings.Cut(word, ",")
		if _, nearKind := spelling.Nearest(next, finding.Kinds()); list != "" && (!strings.HasSuffix(list, ",") || !nearKind) {
			break
		}
		list += word
	}
	return strings.Split(strings.Trim(list, ",:;.()[]"), ","), true
}

func (f *File) addIgnore(number int, names []string) {
	// A comment that stands alone speaks of the code under it, past any further comments.
	target := number
	for f.Code(target) == "" && f.line(target).comments != nil {
		target++
	}
	for _, name := range names {
		switch kind := finding.Kind(name); {
		case slices.Contains(finding.Kinds(), kind):
			f.ignored[ignore{target, kind}] = true
		case name == "":
			f.Mistakes = append(f.Mistakes, Mistake{number, "memward:ignore names no kind\n  Write: // memward:ignore KIND reason"})
		default:
			f.Mistakes = append(f.Mistakes, Mistake{number,
				fmt.Sprintf("memward:ignore names an unknown kind '%s'\n  %s", name, spelling.Advice(name, finding.Kinds()))})
		}
	}
}
