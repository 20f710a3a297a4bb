package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/memward/memward/bench/asan"
	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/bench/tool"
)

// lab is a build of a program with special flags, in which one file at a time can be replaced.
type lab struct {
	*programs.Tree
	compiler, objects string
}

// newLab compiles everything, into the directory objects.
func newLab(ctx context.Context, tree *programs.Tree, compiler, objects string) (*lab, error) {
	l := &lab{tree, compiler, objects}
	if err := asan.CanConfine(ctx); err != nil {
		return nil, err
	}
	if err := os.CopyFS(objects, programs.Workloads); err != nil {
		return nil, err
	}
	for _, u := range tree.Units {
		if err := l.compile(ctx, u); err != nil {
			return nil, err
		}
	}
	if err := l.script(ctx, l.Workload.Setup); err != nil {
		return nil, err
	}
	return l, l.script(ctx, l.Workload.Link)
}

func (l *lab) script(ctx context.Context, script string) error {
	return l.shell().Script(ctx, script)
}

func (l *lab) shell() tool.Shell {
	return tool.Shell{Dir: l.Dir, Env: []string{
		"CC=" + l.compiler, "OBJ=" + l.objects, "WORKLOADS=" + filepath.Join(l.objects, "workloads"),
	}}
}

func (l *lab) object(u programs.Unit) string {
	return filepath.Join(l.objects, l.Relative(u.File)) + ".o"
}

func (l *lab) compile(ctx context.Context, u programs.Unit) error {
	if err := os.MkdirAll(filepath.Dir(l.object(u)), 0o755); err != nil {
		return err
	}
	_, err := tool.Shell{Dir: u.Directory}.Must(ctx, slices.Concat(strings.Fields(l.compiler), u.Arguments[1:], []string{"-o", l.object(u)})...)
	return err
}

// test runs the workload, and gives what the sanitizers reported.
func (l *lab) test(ctx context.Context) (warnings []tool.Warning, err error) {
	log, err := asan.Confined(ctx, l.shell(), l.Workload.Test, "exitcode=0", l.objects, 3*time.Second)
	return asan.Parse(log), err
}

// try tests a mutant. One that does not compile has no warnings.
func (l *lab) try(ctx context.Context, m mutant) (warnings []tool.Warning, err error) {
	u, err := unitOf(l.Tree, m)
	if err != nil {
		return nil, err
	}
	original, err := os.ReadFile(l.object(u))
	if err != nil {
		return nil, err
	}
	err = m.within(l.Dir, func() error {
		if l.compile(ctx, u) == nil && l.script(ctx, l.Workload.Link) == nil {
			warnings, err = l.test(ctx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return warnings, os.WriteFile(l.object(u), original, 0o644)
}

func unitOf(tree *programs.Tree, m mutant) (programs.Unit, error) {
	i := slices.IndexFunc(tree.Units, func(u programs.Unit) bool { return tree.Relative(u.File) == m.File })
	if i < 0 {
		return programs.Unit{}, fmt.Errorf("%s does not compile %s", tree.Name, m.File)
	}
	return tree.Units[i], nil
}

var gcovLine = regexp.MustCompile(`(?m)^ *(?:-: +0:Source:(.*)|\d+\*?: *(\d+):)`)

// executed gives the lines of a unit's own file that ran, in a lab built with --coverage.
func (l *lab) executed(ctx context.Context, u programs.Unit) (lines []int, err error) {
	out, err := tool.Shell{Dir: u.Directory}.Must(ctx, "llvm-cov-19", "gcov", "--stdout", l.object(u))
	isOwn := false
	for _, match := range gcovLine.FindAllStringSubmatch(string(out.Stdout), -1) {
		if match[1] != "" {
			isOwn = filepath.Base(match[1]) == filepath.Base(u.File)
		} else if line, _ := strconv.Atoi(match[2]); isOwn {
			lines = append(lines, line)
		}
	}
	return lines, err
}
