package main

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/tool"
)

// stockLevel names clang's own ASan among the levels.
const stockLevel = "asan"

// compiler builds small programs with stock ASan, or at a level of the guard.
type compiler struct {
	memward tool.Tool
	clang   string
	levels  []string
	// runtime is the directory of ASan's shared library, which links far quicker than the static one.
	runtime string
}

func (c *compiler) addFlags(flags *flag.FlagSet) {
	c.memward, c.levels = tool.Memward(), []string{"sound", "guided"}
	flags.StringVar(&c.memward.Program, "memward", c.memward.Program, "the `program` to run as memward")
	flags.StringVar(&c.clang, "clang", tool.Compiler, "the `program` to run as clang")
	console.ChoiceFlag(flags, &c.levels, "levels", "levels to compare with stock ASan", c.levels)
}

func (c *compiler) locate(ctx context.Context) error {
	out, err := tool.Shell{}.Must(ctx, c.clang, "-print-runtime-dir")
	if err != nil {
		return err
	}
	// Some versions name a directory for the target, and keep the libraries in its sibling.
	dir := strings.TrimSpace(string(out.Stdout))
	c.runtime = dir + ":" + filepath.Join(filepath.Dir(dir), "linux")
	return tool.Locate(&c.memward)
}

// compile makes an object file. Its workspace is empty, so a guided build scans the file.
func (c *compiler) compile(ctx context.Context, dir, level, object string, args ...string) error {
	command := []string{c.clang, "-fsanitize=address", "-gline-tables-only"}
	if level != stockLevel {
		command = []string{c.memward.Program, "cc", "--clang", c.clang, "--workspace", object + ".workspace", "--guard=" + level}
	}
	out, err := tool.Shell{Dir: dir}.Must(ctx, slices.Concat(command, args, []string{"-w", "-c", "-o", object})...)
	if err == nil && len(out.Stderr) > 0 { // such as a file that could not be guarded
		err = out.Failure()
	}
	return err
}

// compileUnchecked makes an object file, without ASan, of some C.
func (c *compiler) compileUnchecked(ctx context.Context, object, source string) error {
	if err := os.WriteFile(object+".c", []byte(source), 0o600); err != nil {
		return err
	}
	_, err := tool.Shell{}.Must(ctx, c.clang, "-O1", "-w", "-c", object+".c", "-o", object)
	return err
}

func (c *compiler) link(ctx context.Context, program string, cxx bool, args ...string) error {
	command := []string{c.clang, "-fsanitize=address", "-shared-libasan", "-Wl,-rpath," + c.runtime, "-o", program}
	if cxx {
		command = append(command, "--driver-mode=g++")
	}
	_, err := tool.Shell{}.Must(ctx, append(command, args...)...)
	return err
}
