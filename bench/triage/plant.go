package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/bench/tool"
)

// program is one of Debian's. Setup leaves all its sources at the top of its tree. $BENCH is this repository's bench.
type program struct {
	name, source, setup, seeds string
	args                       []string
}

func programs() []program {
	return []program{
		{"cjson", "cjson", "rm test.c cJSON_Utils.c; (echo '#define PROGRAM'; cat $BENCH/fuzz/c/cjson.c) >driver.c", "json", nil},
		{"lua", "lua5.4", `mv src/*.[ch] .; rm luac.c; echo '#define DEB_HOST_MULTIARCH "x86_64-linux-gnu"' >lua5.4-deb-multiarch.h`, "lua", []string{"-e", "os, io, package, require, debug = nil"}},
		{"mujs", "mujs", "rm one.c pp.c", "js", nil},
	}
}

// planter works on one program, in FOLDER/NAME. Its tree is original, and switched has all its bugs.
type planter struct {
	lab
	program
	each, inputs int
	fuzzFor      time.Duration
}

// plant finds bugs that some of a program's seeds show, fuzzes with each alone, and saves the reports of what fails.
func plant(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("triage plant [OPTIONS] FOLDER", flag.ContinueOnError)
	var p planter
	seed := flags.Uint64("seed", 1, "choose bugs by this `number`")
	flags.IntVar(&p.each, "each", 2, "plant so many `bugs` for each program and operator, and thrice that of those that change a store")
	flags.IntVar(&p.inputs, "inputs", 12, "keep so many failing `inputs` for each")
	flags.DurationVar(&p.fuzzFor, "time", 2*time.Second, "fuzz each for so `long`")
	l, err := openLab(flags, args, 1, scratch)
	bench, _ := filepath.Abs("bench") // the current directory is known
	var all []bug
	for _, p.program = range programs() {
		if err != nil {
			return err
		}
		p.lab = l
		p.Dir, p.Env = filepath.Join(l.folder, p.name), slices.Concat(l.Env, []string{"BENCH=" + bench, "MEMWARD=" + l.memward})
		var bugs []bug
		if bugs, err = p.plant(ctx, rand.New(rand.NewPCG(*seed, 0))); err == nil {
			fmt.Fprintf(out, "%s: %d bugs\n", p.name, len(bugs))
		}
		all = append(all, bugs...)
	}
	content, _ := json.MarshalIndent(all, "", " ") // it is plain data
	return errors.Join(err, os.WriteFile(filepath.Join(l.folder, "bugs.json"), content, 0o666))
}

func (p planter) plant(ctx context.Context, random *rand.Rand) (chosen []bug, err error) {
	if err := os.MkdirAll(p.Dir, 0o777); err != nil {
		return nil, err
	}
	if err := p.Script(ctx, "test -d original || { apt-get source --only-source "+p.source+"; mv ./*/ original; cd original; "+p.setup+"; cd ..; }\n"+
		"rm -rf switched seeds reports; mkdir switched; cp original/*.[ch] switched; mkdir seeds; cp $BENCH/*/seeds/"+p.seeds+"/* seeds; echo >seeds/empty"); err != nil {
		return nil, err
	}
	bugs, err := p.build(ctx, random)
	if err != nil {
		return nil, err
	}
	random.Shuffle(len(bugs), func(i, j int) { bugs[i], bugs[j] = bugs[j], bugs[i] })
	seeds, _ := filepath.Glob(filepath.Join(p.Dir, "seeds/*")) // it is a pattern
	counts := map[string]int{}
	var fuzzing errgroup.Group
	fuzzing.SetLimit(2)
	for _, b := range bugs {
		// One that every input shows cannot be fuzzed.
		if counts[b.Operator] < p.each*(1+2*strings.Count(b.Operator, "store")) && p.fails(ctx, b.Number, filepath.Join(p.Dir, "seeds/empty"), false) == "" &&
			slices.ContainsFunc(seeds, func(seed string) bool { return p.fails(ctx, b.Number, seed, false) != "" }) {
			chosen, counts[b.Operator] = append(chosen, b), counts[b.Operator]+1
			fuzzing.Go(func() error { return p.fuzz(ctx, b, seeds) })
		}
	}
	return chosen, fuzzing.Wait()
}

// build leaves out the bugs that do not compile.
func (p planter) build(ctx context.Context, random *rand.Rand) (all []bug, err error) {
	files, _ := filepath.Glob(filepath.Join(p.Dir, "original/*.c")) // it is a pattern
	count := 0
	for _, path := range slices.DeleteFunc(files, func(path string) bool { return filepath.Base(path) == "driver.c" }) {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		name, lines := filepath.Base(path), strings.Split(string(content), "\n")
		bugs := mutate(lines, random, count)
		count += len(bugs)
		for before := len(bugs) + 1; len(bugs) < before; {
			switched := slices.Clone(lines)
			for i, b := range bugs {
				bugs[i].Program, bugs[i].File = p.name, name
				for _, e := range b.Edits {
					switched[e.Line-1] = e.switched
				}
			}
			err = os.WriteFile(filepath.Join(p.Dir, "switched", name), []byte("extern int planted; "+"\n#line 1\n"+strings.Join(switched, "\n")), 0o666)
			said, failure := p.Execute(ctx, tool.DefaultClang().Program, "-fsyntax-only", "-w", "-ferror-limit=0", "switched/"+name)
			if err = errors.Join(err, failure); err != nil {
				return nil, err
			}
			before, bugs = len(bugs), slices.DeleteFunc(bugs, func(b bug) bool {
				isBlamed := func(line int) bool { return strings.Contains(string(said.Stderr), fmt.Sprintf("%s:%d:", name, line)) }
				return slices.ContainsFunc(b.Edits, func(e edit) bool { return isBlamed(e.Line) || isBlamed(e.Line+1) || isBlamed(e.Line+2) })
			})
		}
		all = append(all, bugs...)
	}
	return all, p.Script(ctx, `cd switched
		echo 'int atoi(char *), planted; char *getenv(); __attribute__((constructor)) void plant() { planted = atoi(getenv("PLANTED")); }' >planted.c
		ls *.c | xargs -P 2 -n 1 $MEMWARD cc --guard=full --fuzz -w -g -O1 -c; $MEMWARD cc --guard=full --fuzz *.o -lm -o ../target`)
}

var sanitizerError = regexp.MustCompile(`ERROR: (?:Address|Leak)Sanitizer`)

// fails gives the report, or "".
func (p planter) fails(ctx context.Context, number int, input string, withLines bool) string {
	ctx, cancel := context.WithTimeout(ctx, time.Second*time.Duration(map[bool]int{false: 1, true: 10}[withLines]))
	defer cancel()
	p.Env = append(slices.Clip(p.Env), fmt.Sprint("PLANTED=", number), fmt.Sprint("ASAN_OPTIONS=hard_rss_limit_mb=1024:symbolize=", withLines))
	said, _ := p.Execute(ctx, slices.Concat([]string{"./target"}, p.args, []string{input})...) // one that hangs has no report
	if at := sanitizerError.FindIndex(said.Stderr); at != nil {
		return string(said.Stderr[at[0]:])
	}
	return ""
}

// fuzz keeps the reports of inputs that fail with the bug, and not without it. The first is a seed's.
func (p planter) fuzz(ctx context.Context, b bug, seeds []string) error {
	output, reports := filepath.Join(p.Dir, fmt.Sprint("out", b.Number)), filepath.Join(p.Dir, "reports", strconv.Itoa(b.Number))
	defer os.RemoveAll(output)
	p.Env = append(slices.Clip(p.Env), fmt.Sprint("PLANTED=", b.Number))
	_, err := p.Execute(ctx, slices.Concat([]string{p.memward, "fuzz", "--threads", "1", "--time", p.fuzzFor.String(), "-s", "seeds", "-o", output, "--", "./target"}, p.args, []string{"@@"})...)
	if _, failure := p.Execute(ctx, p.memward, "fuzz", "export", output, "-o", output+"/all"); errors.Join(err, failure, os.MkdirAll(reports, 0o777)) != nil {
		return errors.Join(err, failure)
	}
	distinct, _ := filepath.Glob(output + "/crashes/id_*[^t]") // they are patterns
	others, _ := filepath.Glob(output + "/all/*")
	rand.New(rand.NewPCG(uint64(b.Number), 0)).Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	first := slices.IndexFunc(seeds, func(seed string) bool { return p.fails(ctx, b.Number, seed, false) != "" })
	inputs := slices.Concat(seeds[max(0, first):][:1], others, distinct)
	for i, input := range inputs[:min(len(inputs), p.inputs)] {
		if text := p.fails(ctx, b.Number, input, true); text != "" && p.fails(ctx, 0, input, false) == "" && err == nil {
			content, failure := os.ReadFile(input)
			err = errors.Join(failure, os.WriteFile(fmt.Sprintf("%s/%02d.log", reports, i), []byte(text), 0o666), os.WriteFile(fmt.Sprintf("%s/%02d.input", reports, i), content, 0o666))
		}
	}
	return err
}
