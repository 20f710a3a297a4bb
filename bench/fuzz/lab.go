package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/tool"
)

//go:embed c seeds
var files embed.FS

// lab is the folder that holds sources, builds and seeds.
type lab struct{ dir, memward string }

// compilers gives each build's variables. None has a sanitizer.
func (l lab) compilers() map[string][]string {
	return map[string][]string{
		"memward":   {"CC=" + l.memward + " cc --fuzz --guard=off", "ENGINE=-fsanitize=fuzzer"},
		"plain":     {"CC=" + tool.Compiler},
		"afl":       {"CC=afl-clang-fast", "ENGINE=-fsanitize=fuzzer"},
		"cmplog":    {"CC=afl-clang-fast", "ENGINE=-fsanitize=fuzzer", "AFL_LLVM_CMPLOG=1"},
		"libfuzzer": {"CC=" + tool.Compiler, "ENGINE=-fsanitize=fuzzer"},
		"neutral": {"CC=" + tool.Compiler + " -w -fsanitize-coverage=trace-pc-guard,no-prune -fno-sanitize-link-runtime -Wl," + l.path("files", "neutral.o"),
			"CFLAGS=-O1 " + fuzzingMode},
	}
}

// fuzzingMode is defined by the fuzzers' compilers, so the other builds need it to have the same code.
const fuzzingMode = "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"

// openLab parses the flags, of which the only operand is the lab's folder.
func openLab(flags *flag.FlagSet, args []string) (l lab, err error) {
	memward := tool.Memward()
	flags.StringVar(&memward.Program, "memward", memward.Program, "the `program` to measure")
	if err := console.Parse(flags, args, 1); err != nil {
		return l, err
	}
	l.dir, err = filepath.Abs(flags.Arg(0))
	err = errors.Join(err, tool.Locate(&memward))
	l.memward = memward.Program
	return l, err
}

func (l lab) path(parts ...string) string { return filepath.Join(l.dir, filepath.Join(parts...)) }

func (l lab) command(build string, t target) []string {
	return slices.Concat([]string{l.path("bin", build, t.name)}, t.args)
}

func (l lab) shell(dir string, variables ...string) tool.Shell {
	return tool.Shell{Dir: dir, Env: append([]string{"MEMWARD=" + l.memward, "CLANG=" + tool.Compiler, "C=" + l.path("files", "c"),
		"CFLAGS=-O2 " + fuzzingMode, "AFL_QUIET=1"}, variables...)}
}

func (l lab) script(ctx context.Context, dir, script string, variables ...string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return l.shell(dir, variables...).Script(ctx, script)
}

func prepare(ctx context.Context, args []string, _ string, out io.Writer) error {
	flags := flag.NewFlagSet("fuzz prepare [OPTIONS] FOLDER", flag.ContinueOnError)
	names, builds := targetNames(), slices.Sorted(maps.Keys(lab{}.compilers()))
	console.ChoiceFlag(flags, &names, "targets", "the targets", names)
	console.ChoiceFlag(flags, &builds, "builds", "the builds", builds)
	l, err := openLab(flags, args)
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(l.path("files")), os.CopyFS(l.path("files"), files), l.writeRawSeeds(ctx),
		l.script(ctx, l.path("files"), "$CLANG -O2 -fPIC -c c/neutral.c")); err != nil {
		return err
	}
	for _, name := range names {
		t := targetNamed(name)
		for _, build := range builds {
			if !l.lacks(build, t) {
				continue
			}
			fmt.Fprintf(out, "building %s for %s\n", t.source.name, build)
			if err := l.build(ctx, t, build); err != nil {
				return err
			}
		}
		if slices.Contains(builds, "memward") {
			if err := l.writeSeeds(ctx, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// lacks reports whether a build of the target is needed, and is missing or older than memward.
func (l lab) lacks(build string, t target) bool {
	if build == "neutral" {
		t = t.judged()
	}
	built, err := os.Stat(l.command(build, t)[0])
	if compiler, missing := os.Stat(l.memward); build == "memward" && errors.Join(err, missing) == nil {
		return built.ModTime().Before(compiler.ModTime())
	}
	return err != nil && (build != "libfuzzer" || t.judge != "") && (build != "plain" || t.judge == "")
}

func (l lab) build(ctx context.Context, t target, build string) error {
	script := t.source.script
	if build == "libfuzzer" {
		script = "CFLAGS=\"$CFLAGS -fsanitize=fuzzer-no-link\"\n" + script
	}
	variables := slices.Concat(l.compilers()[build], []string{"PACKAGE=" + t.source.name, "BIN=" + l.path("bin", build), "TREE=" + l.path("trees", build, t.source.name)})
	return l.script(ctx, l.path("sources", t.source.name), `ls ./*.dsc || apt-get source --download-only --only-source "$PACKAGE"
		rm -rf "$TREE"; mkdir -p "$BIN" "${TREE%/*}"; dpkg-source --no-copy -x ./*.dsc "$TREE"; cd "$TREE"
		`+script, variables...)
}
