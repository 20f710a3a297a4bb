package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/bench/tool"
)

// subject is a program of bench/programs, or with no sources one of the workloads.
type subject struct {
	name string
	// sources matches the units to build, and more follows them on the command line.
	sources, more string
	// script runs $PROG at the top of the tree. It must take the same paths each time, and may write in $OUT.
	script string
}

func subjects() []subject {
	return []subject{
		{"bzip2", `^(bzip2|bzlib|blocksort|huffman|crctable|randtable|compress|decompress)\.c$`, "",
			"cat sample?.ref | $PROG -1 | $PROG -ds | cksum; head -c 9000 sample2.bz2 | $PROG -t; $PROG -h"},
		// Its seed would come from the time, and its cache of strings would go by their addresses.
		{"lua", ".", "-Dluai_makeseed(L)=1 -Dl_randomizePivot()=1 -DSTRCACHE_N=1 -DSTRCACHE_M=2 -lm -ldl", "$PROG $WORKLOADS/work.lua 2; $PROG -e 'x = = 1'"},
		{"bc", "^(bc|lib)/", "", "$PROG -l Test/array.b Test/arrayp.b Test/aryprm.b $INPUTS/bc.b"},
		{"hmmer2", `^src/(hmmsearch|[^h].*|histogram|hmmio)\.c$`, "-lsquid -lm", "$PROG tutorial/rrm.hmm tutorial/Artemia.fa"},
		{"tinyxml2", ".", "xmltest.cpp", "mkdir -p resources/out; $PROG | grep -v 'milli-seconds'"},
		{"throws", "", "$WORKLOADS/throws.cpp", "$PROG 2000"},
	}
}

// exact compares the blocks of stripped builds with callgrind's trace of the originals.
func exact(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("cover exact [OPTIONS] FOLDER", flag.ContinueOnError)
	var names []string
	for _, s := range subjects() {
		names = append(names, s.name)
	}
	compilers, levels := []string{"gcc", tool.Compiler}, []string{"0", "1", "2", "3"}
	console.ChoiceFlag(flags, &names, "programs", "the programs", names)
	console.ChoiceFlag(flags, &compilers, "compilers", "the compilers", compilers)
	console.ChoiceFlag(flags, &levels, "levels", "the levels of -O", []string{"0", "1", "2", "3", "s"})
	more := flags.String("flags", "-s", "more `flags` for the compiler")
	l, err := openLab(flags, args, 1, scratch)
	if err == nil {
		err = os.CopyFS(l.path("inputs"), programs.Workloads)
	}
	if err != nil {
		return err
	}
	l = l.with("INPUTS=" + l.path("inputs", "workloads"))
	rows, total := "program\tbuild\tblocks that ran\tfalsely covered\tmissed\tunknown\tF-score\t\n", score{}
	row := func(name, build string, s score) {
		rows += fmt.Sprintf("%s\t%s\t%d\t%d\t%d\t%d\t%s\t\n", name, build, s.right+len(s.missed), len(s.wrong), len(s.missed), s.unknown, s.fScore())
	}
	for _, s := range slices.DeleteFunc(subjects(), func(s subject) bool { return !slices.Contains(names, s.name) }) {
		for _, compiler := range compilers {
			for _, level := range levels {
				build := compiler + " -O" + level
				result, err := l.buildAndCompare(ctx, s, flags.Arg(0), build+" "+*more)
				if err != nil {
					return fmt.Errorf("%s by %s: %w", s.name, build, err)
				}
				if len(result.wrong)+len(result.missed) > 0 {
					fmt.Fprintf(os.Stderr, "%s by %s: falsely covered %#x, missed %#x\n", s.name, build, result.wrong, result.missed)
				}
				row(s.name, build, result)
				total.add(result)
			}
		}
	}
	row("all", "", total)
	if fmt.Fprint(out, console.Table(rows)); len(total.wrong) > 0 {
		return console.ErrFailed
	}
	return nil
}

// buildAndCompare keeps each build in the folder, for the next time.
func (l lab) buildAndCompare(ctx context.Context, s subject, folder, build string) (score, error) {
	program, err := filepath.Abs(filepath.Join(folder, "builds", strings.ReplaceAll(build, " ", ""), s.name))
	if err != nil {
		return score{}, err
	}
	command := slices.Concat(strings.Fields(build), []string{"-w", "-o", program})
	inTree := ""
	if s.sources != "" {
		tree, err := programs.Open(ctx, folder, s.name)
		if err != nil {
			return score{}, err
		}
		command, inTree = append(command, arguments(tree, regexp.MustCompile(s.sources))...), "cd "+tree.Dir+"; "
	}
	command = append(command, strings.Fields(strings.ReplaceAll(s.more, "$WORKLOADS", l.path("workloads")))...)
	if strings.Contains(s.more, ".cpp") {
		command = append(command, "-std=c++17", "-lstdc++", "-lm")
	}
	if _, err := os.Stat(program); err != nil {
		if _, err := l.Must(ctx, slices.Concat([]string{"sh", "-ec", inTree + `mkdir -p "${0%/*}"; exec "$@"`, program}, command)...); err != nil {
			return score{}, err
		}
	}
	return l.compare(ctx, program, inTree+s.script)
}

// arguments gives some units, with the definitions and include paths that any of them has.
func arguments(tree *programs.Tree, sources *regexp.Regexp) (all []string) {
	for _, unit := range tree.Units {
		if !sources.MatchString(tree.Relative(unit.File)) {
			continue
		}
		all = append(all, unit.File)
		for _, flag := range unit.Flags() {
			if dir, includes := strings.CutPrefix(flag, "-I"); includes && !filepath.IsAbs(dir) {
				flag = "-I" + filepath.Join(unit.Directory, dir)
			}
			if regexp.MustCompile(`^-([DI]|Wno-|std=gnu9)`).MatchString(flag) && !slices.Contains(all, flag) {
				all = append(all, flag)
			}
		}
	}
	return all
}
