package main

import (
	"context"
	_ "embed" // planted.h and planted.c
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/bench/tool"
)

var (
	//go:embed planted/planted.h
	plantedHeader string
	//go:embed planted/planted.c
	plantedRuntime string
)

// spot is an access in the source, as a[i] or p->f, and its bytes in the line.
type spot struct {
	file           string
	line, from, to int
}

var (
	accessText = regexp.MustCompile(`(?:^|[^\w.>&\]])(?:([A-Za-z_]\w*(?:(?:\.|->)\w+)*\[[^\[\]"']+\])|([A-Za-z_]\w*)->\w)`)
	// notCode matches the lines that are, or may be part of, a directive, a comment or a string.
	notCode   = regexp.MustCompile(`^\s*(#|\*\s|\*\*|/[*/])|\\\s*$|"|sizeof`)
	errorLine = regexp.MustCompile(`(?m)^(.+?):(\d+):\d+: (?:error|note):`)
)

// spotsIn picks one access of each line that has any.
func spotsIn(file, source string, random *rand.Rand) (spots []spot) {
	for i, line := range strings.Split(source, "\n") {
		code, _, _ := strings.Cut(line, "/*")
		if matches := accessText.FindAllStringSubmatchIndex(code, -1); matches != nil && !notCode.MatchString(line) {
			m := matches[random.IntN(len(matches))]
			spots = append(spots, spot{file, i + 1, max(m[2], m[4]), max(m[3], m[5])})
		}
	}
	return spots
}

// withSpots puts a file's spots, which are numbered from first, through the macro PLANT. Lines keep their numbers.
func withSpots(source string, spots []spot, first int, survey bool) string {
	if len(spots) == 0 {
		return source
	}
	lines := strings.Split(source, "\n")
	for n, s := range spots {
		line := lines[s.line-1]
		text := line[s.from:s.to]
		planted := fmt.Sprintf("PLANT(%d, %s)", n, text)
		if strings.HasSuffix(text, "]") {
			planted = fmt.Sprintf("(*PLANT(%d, &(%s)))", n, text)
		}
		lines[s.line-1] = line[:s.from] + planted + line[s.to:]
	}
	header := fmt.Sprintf("#define FIRST %d\n#define SITES %d\n", first, len(spots))
	if survey {
		header += "#define SURVEY\n"
	}
	return header + plantedHeader + "#line 1\n" + strings.Join(lines, "\n")
}

// garden is a copy of a program, in which spots are planted.
type garden struct {
	*site
	original *programs.Tree
	// spots is in the order of the files and their lines. An index is a site's number.
	spots []spot
}

func (g *garden) untouched(file string) (string, error) {
	source, err := os.ReadFile(filepath.Join(g.original.Dir, file))
	return string(source), err
}

// sow plants a spot on every line where the result compiles.
func (g *garden) sow(ctx context.Context, random *rand.Rand) error {
	for _, u := range g.stock("").units() {
		file := g.tree.Relative(u.File)
		source, err := g.untouched(file)
		if err != nil {
			return err
		}
		for spots := spotsIn(file, source, random); ; {
			if err := os.WriteFile(u.File, []byte(withSpots(source, spots, len(g.spots), true)), 0o644); err != nil {
				return err
			}
			out, err := tool.Shell{Dir: u.Directory}.Execute(ctx, slices.Concat([]string{tool.Compiler, "-fsyntax-only", "-w", "-ferror-limit=0"}, u.Arguments[1:])...)
			if err != nil {
				return err
			}
			if out.ExitCode == 0 {
				g.spots = append(g.spots, spots...)
				break
			}
			if len(spots) == 0 {
				return out.Failure()
			}
			spots = withoutBlamed(spots, u.File, string(out.Stderr))
		}
	}
	return nil
}

// withoutBlamed drops the spots on the lines that a compiler's messages name, or all if they name none.
func withoutBlamed(spots []spot, path, messages string) []spot {
	blamed := map[string]bool{}
	for _, m := range errorLine.FindAllStringSubmatch(messages, -1) {
		blamed[m[2]] = blamed[m[2]] || m[1] == path
	}
	rest := slices.DeleteFunc(slices.Clone(spots), func(s spot) bool { return blamed[strconv.Itoa(s.line)] })
	if len(rest) == len(spots) {
		return nil
	}
	return rest
}

// keep leaves only some spots planted, as bugs that $PLANTED can wake.
func (g *garden) keep(wanted func(spot) bool) error {
	g.spots = slices.DeleteFunc(g.spots, func(s spot) bool { return !wanted(s) })
	first := 0
	for _, u := range g.stock("").units() {
		file := g.tree.Relative(u.File)
		source, err := g.untouched(file)
		if err != nil {
			return err
		}
		spots := slices.DeleteFunc(slices.Clone(g.spots), func(s spot) bool { return s.file != file })
		if err := os.WriteFile(u.File, []byte(withSpots(source, spots, first, false)), 0o644); err != nil {
			return err
		}
		first += len(spots)
	}
	return nil
}
