package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/memward/memward/bench/asan"
	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/finding"
)

func prepare(ctx context.Context, args []string, scratch string, out io.Writer) error {
	l, programs, err := openLab(flag.NewFlagSet("check prepare [OPTIONS] FOLDER", flag.ContinueOnError), args)
	if err != nil {
		return err
	}
	if err := asan.CanConfine(ctx); err != nil {
		return err
	}
	verify := func(ctx context.Context, p program) error { return newJudge(l, p, scratch).verify(ctx) }
	for _, p := range programs {
		for _, step := range []struct {
			done string
			run  func(context.Context, program) error
		}{
			{"configured", l.configure}, {"inputs written", l.writeInputs},
			{"built with stock ASan", l.buildForJudge}, {"built for AFL++", l.buildForAFL}, {"verified", verify},
		} {
			start := time.Now()
			if err := step.run(ctx, p); err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
			fmt.Fprintf(out, "%s: %s in %.0f s\n", p.name, step.done, time.Since(start).Seconds())
		}
	}
	return nil
}

// configure makes the tree "original" once, and its copy "planted". Nothing is ever built in either.
func (l lab) configure(ctx context.Context, p program) error {
	repository, err := os.Getwd()
	if err := errors.Join(err, os.MkdirAll(l.path(p, "bin"), 0o755)); err != nil {
		return err
	}
	shell := tool.Shell{Dir: l.path(p), Env: []string{"REPOSITORY=" + repository, "PACKAGE=" + p.source}}
	if err := shell.Script(ctx, `[ ! -d original ] || exit 0
		ls ./*.dsc || apt-get source --download-only --only-source "$PACKAGE"
		rm -rf unfinished; dpkg-source --no-copy -x ./*.dsc unfinished; cd unfinished
		`+p.configure+`
		rm -rf .pc autom4te.cache; cd ..; mv unfinished original`); err != nil {
		return err
	}
	return l.copyTree(ctx, p, "planted", p.bugs)
}

// copyTree makes or updates a copy of the original with some bugs.
func (l lab) copyTree(ctx context.Context, p program, tree string, bugs []bug) error {
	if err := (tool.Shell{Dir: l.path(p)}).Script(ctx, fmt.Sprintf("[ -d %s ] || { rm -rf unfinished; cp -a original unfinished; mv unfinished %[1]s; }", tree)); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(l.path(p, tree, "race.mk"), []byte(p.makefile()), 0o644), plant(l.path(p, "original"), l.path(p, tree), p, bugs))
}

func (l lab) build(ctx context.Context, p program, tree, build string, bugs []bug, variables ...string) error {
	if err := l.copyTree(ctx, p, tree, bugs); err != nil {
		return err
	}
	return tool.Shell{Dir: l.path(p, tree), Env: variables}.Script(ctx, fmt.Sprintf("%s; cp %s ../bin/%s", buildCommand, executable, build))
}

// buildForJudge builds with no bug, with each alone, and with all.
func (l lab) buildForJudge(ctx context.Context, p program) error {
	build := func(name string, bugs []bug) error {
		return l.build(ctx, p, "asan-tree", name, bugs, "CC="+asan.Compile, "MAKEFLAGS=LEVEL=-O0")
	}
	if err := build(originalBuild, nil); err != nil {
		return err
	}
	for i := range p.bugs {
		if err := build(bugName(i), p.bugs[i:i+1]); err != nil {
			return err
		}
	}
	return build(plantedBuild, p.bugs)
}

func (l lab) buildForAFL(ctx context.Context, p program) error {
	return l.build(ctx, p, "afl-tree", aflBuild, p.bugs, "CC=afl-clang-fast", "AFL_USE_ASAN=1", "AFL_QUIET=1")
}

func (l lab) writeInputs(ctx context.Context, p program) error {
	err := errors.Join(os.RemoveAll(l.path(p, "seeds")), os.MkdirAll(l.path(p, "seeds"), 0o755), os.MkdirAll(l.path(p, "triggers"), 0o755))
	for _, folder := range p.seeds {
		entries, unlisted := os.ReadDir(folder)
		if unlisted != nil {
			return fmt.Errorf("%w\n  Run this from the repository's root", unlisted)
		}
		for _, entry := range entries {
			text, unread := os.ReadFile(filepath.Join(folder, entry.Name()))
			err = errors.Join(err, unread, input{text: string(text)}.write(ctx, p.encoder, l.path(p, "seeds", entry.Name())))
		}
	}
	for i, b := range p.bugs {
		err = errors.Join(err, b.trigger.write(ctx, p.encoder, l.path(p, "triggers", bugName(i))))
	}
	return err
}

// verify checks that each bug is real, and that the seeds are valid and show none.
func (j judge) verify(ctx context.Context) (err error) {
	for i, b := range j.bugs {
		if fault := j.verifyBug(ctx, bugName(i), b); fault != nil {
			err = errors.Join(err, fmt.Errorf("the trigger of %s: %w", bugName(i), fault))
		}
	}
	seeds, unlisted := os.ReadDir(j.path(j.program, "seeds"))
	shell := tool.Shell{Dir: j.scratch, Env: []string{"ASAN_OPTIONS=detect_leaks=0"}}
	for _, seed := range seeds {
		for _, build := range []string{plantedBuild, aflBuild} {
			_, fault := shell.Must(ctx, j.command(j.program, build, j.path(j.program, "seeds", seed.Name()))...)
			err = errors.Join(err, fault)
		}
	}
	return errors.Join(err, unlisted)
}

func (j judge) verifyBug(ctx context.Context, name string, b bug) error {
	trigger := j.path(j.program, "triggers", name)
	report, err := j.report(ctx, plantedBuild, trigger)
	if err != nil {
		return err
	}
	if report.kind != b.kind || !slices.ContainsFunc(report.stack, func(frame finding.Location) bool { return frame.Function == b.site }) {
		return fmt.Errorf("it gives %q, not %s in %s", report, b.kind, b.site)
	}
	if failure, err := j.failure(ctx, originalBuild, trigger); failure != "" || err != nil {
		return errors.Join(err, errors.New("it fails without the bug"))
	}
	if failure, err := j.failure(ctx, aflBuild, trigger); failure == "" {
		return errors.Join(err, errors.New("it does not fail in an optimised build"))
	}
	if blamed, err := j.attribute(ctx, trigger); blamed != name {
		return errors.Join(err, fmt.Errorf("it is attributed to %q", blamed))
	}
	return nil
}
