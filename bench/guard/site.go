package main

import (
	"context"
	"embed"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/bench/tool"
)

//go:embed workloads
var workloads embed.FS

// choice is what the commands on real programs are told.
type choice struct {
	memward tool.Tool
	names   []string
}

func (c *choice) addFlags(flags *flag.FlagSet, usable func(subject) bool) {
	for _, s := range subjects() {
		if usable(s) {
			c.names = append(c.names, s.name)
		}
	}
	c.memward = tool.Memward()
	flags.StringVar(&c.memward.Program, "memward", c.memward.Program, "the `program` to run as memward")
	console.ChoiceFlag(flags, &c.names, "programs", "programs to build", c.names)
}

// site is a program, and a directory for its builds.
type site struct {
	subject
	tree         *programs.Tree
	dir, memward string
}

func (c *choice) open(ctx context.Context, folder, name, dir string) (*site, error) {
	if err := tool.Locate(&c.memward); err != nil {
		return nil, err
	}
	tree, err := programs.Open(ctx, folder, name)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(filepath.Join(dir, name)); err != nil {
		return nil, err
	}
	if err := os.RemoveAll(filepath.Join(dir, "workloads")); err != nil {
		return nil, err
	}
	s := subjects()[slices.IndexFunc(subjects(), func(s subject) bool { return s.name == name })]
	return &site{s, tree, dir, c.memward.Program}, os.CopyFS(dir, workloads)
}

// variant is one way to build a program.
type variant struct {
	*site
	name     string
	compiler []string
}

func (s *site) stock(name string, flags ...string) variant {
	return variant{s, name, append([]string{tool.Compiler, "-gline-tables-only"}, flags...)}
}

func (s *site) guarded(name string, flags ...string) variant {
	return variant{s, name, append([]string{s.memward, "cc", "--clang", tool.Compiler, "--workspace", filepath.Join(s.dir, "workspace")}, flags...)}
}

func (v variant) objects() string { return filepath.Join(v.dir, v.name) }

func (v variant) profile() string { return filepath.Join(v.objects(), "profile") }

func (v variant) units() []programs.Unit {
	wanted := regexp.MustCompile(v.sources)
	return slices.DeleteFunc(slices.Clone(v.tree.Units), func(u programs.Unit) bool { return !wanted.MatchString(v.tree.Relative(u.File)) })
}

func (v variant) script(ctx context.Context, script string, env ...string) (tool.Output, error) {
	return v.shell(env...).Must(ctx, "bash", "-euo", "pipefail", "-c", script)
}

func (v variant) shell(env ...string) tool.Shell {
	return tool.Shell{Dir: v.tree.Dir, Env: append([]string{
		"CC=" + strings.Join(v.compiler, " "), "OBJ=" + v.objects(), "WORKLOADS=" + filepath.Join(v.dir, "workloads"),
		"ASAN_OPTIONS=detect_leaks=0", "MEMWARD_OPTIONS=profile=" + v.profile(),
	}, env...)}
}

func (v variant) compile(ctx context.Context, u programs.Unit) (tool.Usage, error) {
	object := filepath.Join(v.objects(), v.tree.Relative(u.File)) + ".o"
	if err := os.MkdirAll(filepath.Dir(object), 0o755); err != nil {
		return tool.Usage{}, err
	}
	out, err := tool.Shell{Dir: u.Directory}.Must(ctx, slices.Concat(v.compiler, u.Arguments[1:], []string{"-w", "-O2", "-o", object})...)
	if err == nil && len(out.Stderr) > 0 { // such as a file that could not be guarded
		err = out.Failure()
	}
	return out.Usage, err
}

// make compiles and links the program afresh.
func (v variant) make(ctx context.Context) (total tool.Usage, err error) {
	if err := os.RemoveAll(v.objects()); err != nil {
		return total, err
	}
	for _, u := range v.units() {
		usage, err := v.compile(ctx, u)
		if err != nil {
			return total, err
		}
		total.Add(usage)
	}
	out, err := v.script(ctx, v.link)
	total.Add(out.Usage)
	return total, err
}

// scan leaves verdicts for the guided builds.
func (s *site) scan(ctx context.Context, memward tool.Tool) error {
	return s.tree.Scan(ctx, memward, filepath.Join(s.dir, "workspace")).Failure
}

// profiled gives the flags of a guided build with a profile of the training work, and a budget if there is one.
func (s *site) profiled(ctx context.Context, budget string) ([]string, error) {
	trainer := s.guarded("trainer", "--guard=guided", "--guard-count")
	if _, err := trainer.make(ctx); err != nil {
		return nil, err
	}
	_, err := trainer.script(ctx, s.train)
	flags := []string{"--guard=guided", "--guard-profile", trainer.profile()}
	if budget != "" {
		flags = append(flags, "--guard-budget", budget)
	}
	return flags, err
}
