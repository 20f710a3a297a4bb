package mirror

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/memward/memward/internal/build"
)

// Paths relates a project to its copy. The zero value leaves every path as it is.
type Paths struct {
	Root, Copy string
	// isOwn marks the project's files that were the same in the copy when the build ended.
	isOwn map[string]bool
}

func moved(path, from, to string) (_ string, isInside bool) {
	if inside, err := filepath.Rel(from, path); from != "" && err == nil && filepath.IsLocal(inside) {
		return filepath.Join(to, inside), true
	}
	return path, false
}

// Into gives the copy's path for one of the project.
func (p Paths) Into(path string) string {
	if _, isCopy := moved(path, p.Copy, p.Root); !isCopy {
		path, _ = moved(path, p.Root, p.Copy)
	}
	return path
}

// Own gives the project's path for one of the copy, whether or not there is such a file.
func (p Paths) Own(path string) string {
	path, _ = moved(path, p.Copy, p.Root)
	return path
}

// Shown gives, for a file of either tree, the user's own, unless the build has generated it or written it anew.
func (p Paths) Shown(path string) string {
	copied := p.Into(path)
	own, isInside := moved(copied, p.Copy, p.Root)
	if !isInside {
		return path
	} else if p.isOwn[own] {
		return own
	}
	built, notBuilt := os.Stat(copied)
	if _, missing := os.Stat(own); notBuilt == nil && (missing != nil || !built.IsDir()) {
		return copied
	}
	return own
}

// Unit makes one of the copy's compile the user's sources as they will be later. What the build has generated is
// still found in the copy.
func (p Paths) Unit(u build.Unit) build.Unit {
	if p.Copy == "" {
		return u
	}
	generated := []string{"-iquote", filepath.Dir(u.Source)}
	flags := make([]string, len(u.Flags))
	for i, flag := range u.Flags {
		if flags[i] = p.outOf(flag); strings.HasPrefix(flag, "-I") && !filepath.IsAbs(flag[2:]) {
			generated = append(generated, "-I"+filepath.Join(u.Dir, flag[2:]))
		} else if strings.HasPrefix(flag, "-I") && flags[i] != flag {
			generated = append(generated, flag)
		} else if filepath.IsAbs(flag) {
			flags[i] = p.Shown(flag)
		}
	}
	u.Source, u.Dir, u.Flags = p.Shown(u.Source), p.Shown(u.Dir), slices.Concat(flags, generated)
	return u
}

func (p Paths) outOf(text string) string { return strings.ReplaceAll(text, p.Copy, p.Root) }

// mentions matches the project's own path, and compilers that are named by theirs.
func (p Paths) mentions() *regexp.Regexp {
	return regexp.MustCompile(`(` + regexp.QuoteMeta(p.Root) + `|(?:/usr(?:/local)?)?/bin/` + nativeCompiler + `)([^\w.+-]|$)`)
}

// redirect makes a script or a build file work on the copy.
func (m *Mirror) redirect(mentions *regexp.Regexp, text string) string {
	var out strings.Builder
	done := 0
	for _, match := range mentions.FindAllStringSubmatchIndex(text, -1) {
		from, to := match[2], match[3]
		if !startsPath(text[:from]) {
			continue
		}
		out.WriteString(text[done:from])
		if done = to; text[from:to] == m.Root {
			out.WriteString(m.Copy)
		} else {
			out.WriteString(filepath.Join(m.compilers(), filepath.Base(text[from:to])))
		}
	}
	return out.String() + text[done:]
}

// startsPath is false where what follows some text would be the end of a longer path, as after "$top". An option
// such as -I, and quotes that open, may come between.
func startsPath(before string) bool {
	const longestOption = 24
	start := max(0, len(before)-longestOption)
	start += strings.LastIndexAny(before[start:], " \t\n=:;,(") + 1
	word := strings.TrimRight(strings.TrimLeft(before[start:], `"'\@`), `"'\`)
	return word == "" || word[0] == '-' && strings.Trim(strings.ToLower(word), "-abcdefghijklmnopqrstuvwxyz") == ""
}
