package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/internal/guard"
)

// builds makes and tests each program with its own build system, with memward as its compiler.
func builds(ctx context.Context, args []string, scratch string, out io.Writer) (failed error) {
	var c choice
	levels := []string{"sound"}
	flags := flag.NewFlagSet("guard builds [OPTIONS] FOLDER", flag.ContinueOnError)
	c.addFlags(flags, func(subject) bool { return true })
	console.ChoiceFlag(flags, &levels, "levels", "levels to build at", []string{"sound", "guided"})
	if err := console.Parse(flags, args, 1); err != nil {
		return err
	}
	for _, name := range c.names {
		for _, level := range levels {
			s, err := c.open(ctx, flags.Arg(0), name, filepath.Join(scratch, level))
			if err != nil {
				return err
			}
			if s.tree, err = s.tree.Unpack(ctx, filepath.Join(s.dir, "tree")); err != nil {
				return err
			}
			stats, err := s.guarded(level, "--guard="+level).buildAndTest(ctx)
			if err != nil {
				fmt.Fprintf(out, "%s, %s: %v\n", name, level, err)
				failed = console.ErrFailed
				continue
			}
			fmt.Fprintf(out, "%s, %s: its tests pass; %d files, %d sites, %s no longer always checked\n", name, level,
				stats.Files, stats.Total.Sites, console.Percent(stats.Total.Sites-stats.AlwaysChecked(), stats.Total.Sites))
		}
	}
	return failed
}

func (v variant) buildAndTest(ctx context.Context) (stats guard.Stats, err error) {
	if err := os.MkdirAll(v.objects(), 0o755); err != nil {
		return stats, err
	}
	out, err := v.script(ctx, v.build, "CXX="+v.memward+" c++ "+strings.Join(v.compiler[2:], " "))
	if err != nil {
		return stats, err
	}
	if strings.Contains(string(out.Stderr), "keeps all of ASan's checks") {
		return stats, fmt.Errorf("some file could not be guarded:\n%s", out.Stderr)
	}
	return v.stats(ctx, ".")
}

// stats runs "memward guard stats".
func (v variant) stats(ctx context.Context, args string) (stats guard.Stats, err error) {
	out, err := v.script(ctx, v.memward+" guard stats --format json "+args)
	if err != nil {
		return stats, err
	}
	err = json.Unmarshal(out.Stdout, &struct{ Stats *guard.Stats }{&stats})
	return stats, err
}
