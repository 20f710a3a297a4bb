package main

import (
	"flag"
	"path/filepath"
	"slices"

	"github.com/memward/memward/bench/console"
)

// lab is the folder that holds the results, and for each program its trees, builds, seeds and trials.
type lab struct{ dir string }

// These are builds. Each bug alone has one too, under its name. All but AFL++'s have stock ASan.
const (
	originalBuild = "original"
	plantedBuild  = "planted"
	aflBuild      = "afl"
)

// openLab parses the flags, of which the only operand is the lab's folder.
func openLab(flags *flag.FlagSet, args []string) (l lab, programs []program, err error) {
	names := programNames()
	console.ChoiceFlag(flags, &names, "programs", "the programs", names)
	if err := console.Parse(flags, args, 1); err != nil {
		return l, nil, err
	}
	for _, name := range names {
		programs = append(programs, programNamed(name))
	}
	l.dir, err = filepath.Abs(flags.Arg(0))
	return l, programs, err
}

func (l lab) path(p program, parts ...string) string {
	return filepath.Join(l.dir, p.name, filepath.Join(parts...))
}

// command runs a build on an input.
func (l lab) command(p program, build, input string) []string {
	command := slices.Concat([]string{l.path(p, "bin", build)}, p.args)
	command[slices.Index(command, "@@")] = input
	return command
}
