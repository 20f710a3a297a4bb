package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/mirror"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/target"
	"github.com/memward/memward/internal/workspace"
)

// fuzzFolder, in the workspace, has an output folder for each target.
const fuzzFolder = "fuzz"

func (l *loop) keep(v *verdict, reached []finding.Location) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.workloads, l.reached = append(l.workloads, v), append(l.reached, reached...)
}

func (l *loop) rerunIn(dir string) rerun {
	return rerun{Dir: dir, Build: l.Command, BuildDir: l.Dir, IsPlain: l.copy != nil && l.built.Variables == nil}
}

// test comes before fuzzing, since it may link the targets again.
func (l *loop) test(ctx context.Context) {
	if l.Test == "" {
		return
	}
	l.during(ctx, "test", func() error {
		began := time.Now()
		l.Witness.Began("running " + l.Test)
		v, err := l.newVerdict([]string{l.Test})
		if err != nil {
			return err
		}
		log, err := createLog(l.Settings, "test.log")
		if err != nil {
			return err
		}
		defer log.Close()
		v.rerun = l.rerunIn(l.Dir)
		v.rerun.Script = l.Test
		result, err := runScript(ctx, l.copy, l.built, v.rerun, log)
		if err != nil {
			return err
		}
		v.read(result)
		v.isWhole = result.Completed && result.ExitCode == 0
		for i := range v.latest.Sightings {
			f := &v.latest.Sightings[i].Finding
			f.Evidence[0].Reproduce = "(cd " + folder.ShellWords(l.nearby(l.paths.Into(l.Dir))) + " && " + l.Test + ")"
			l.Witness.Confirmed(*f, "by the tests")
		}
		l.keep(v, nil)
		if _, err = v.conclude(ctx, v.isWhole); err == nil && result.ExitCode != 0 && v.latest.Sightings == nil {
			return fmt.Errorf("'%s' exited with %d, and no sanitizer said why\n  %s", l.Test, result.ExitCode, ending(log))
		}
		l.Witness.Ended(fmt.Sprint("tested in ", since(began)))
		return err
	})
}

// runScript runs a shell command in a copy, or if that is nil in the user's own tree.
func runScript(ctx context.Context, copied *mirror.Mirror, built mirror.Build, r rerun, log *os.File) (target.Result, error) {
	stops := make(chan os.Signal, 1)
	defer context.AfterFunc(ctx, func() { stops <- os.Interrupt })()
	program := target.Program{Dir: r.Dir, Options: r.Options, Output: log, Signals: stops, Warn: func(string) {}, Relay: func(text string) { _, _ = log.WriteString(text) }}
	if copied != nil {
		program.Dir, program.Variables, r.Script = copied.Into(r.Dir), copied.Environment(built), copied.Script(r.Script)
	}
	program.Args = []string{"/bin/sh", "-c", r.Script}
	return target.Run(program)
}

// fuzz gives each target the same share of the threads' time: side by side, and in turns if there are more than threads.
func (l *loop) fuzz(ctx context.Context) {
	threads := l.Campaign.Threads
	turns := (len(l.Targets) + threads - 1) / threads
	for turn := range slices.Chunk(l.Targets, threads) {
		var running sync.WaitGroup
		for i, t := range turn {
			campaign := l.Campaign
			campaign.Threads, campaign.Time = (threads+i)/len(turn), l.Campaign.Time/time.Duration(turns)
			if ctx.Err() == nil {
				running.Go(func() { l.during(ctx, "fuzz "+t.Name, func() error { return l.fuzzTarget(ctx, t, campaign) }) })
			}
		}
		running.Wait()
	}
}

func (l *loop) fuzzTarget(ctx context.Context, t settings.Target, c fuzz.Campaign) (err error) {
	v, err := l.newVerdict(t.Args)
	if err != nil {
		return err
	}
	v.rerun = l.rerunIn(t.Dir).ofTarget(t.Args, c.Target)
	if c.Args, err = programIn(l.paths, t.Dir, t.Args); err != nil {
		return misuseError{err}
	}
	if c.Output, err = workspace.Folder(l.Settings.Workspace, fuzzFolder); err != nil {
		return err
	}
	if c.Output = filepath.Join(c.Output, t.Name); l.Fresh {
		os.RemoveAll(c.Output)
	}
	c.Dir, c.Heading = l.paths.Into(t.Dir), &l.heading
	for _, paths := range []struct{ given, found *[]string }{{&t.Seeds, &c.Seeds}, {&t.Dictionaries, &c.Dictionaries}} {
		for _, path := range *paths.given {
			// The build may have made it.
			if *paths.found = append(*paths.found, l.paths.Shown(path)); gone(l.paths.Shown(path)) {
				return misuseError{fmt.Errorf("there is no %s\n  Name a file, or a folder of files", path)}
			}
		}
	}
	var reading sync.Mutex
	var proved []fuzz.Bug
	c.Proved = func(bug fuzz.Bug) {
		reading.Lock()
		defer reading.Unlock()
		if proved = append(proved, bug); len(withoutEchoes(proved)) > len(withoutEchoes(proved[:len(proved)-1])) || bug.Report.Kind == finding.UseAfterFree {
			l.Witness.Confirmed(v.findingOf(bug), bug.Path)
		}
	}
	store := func(o fuzz.Outcome) error {
		reading.Lock()
		defer reading.Unlock()
		o.Bugs = withoutEchoes(o.Bugs)
		v.readBugs(o, t.Name)
		for i, bug := range o.Bugs {
			l.describe(&v.latest.Sightings[i].Finding, bug, c.Args)
		}
		v.isWhole = o.Resumed
		_, err := v.conclude(ctx, v.isWhole)
		return err
	}
	// The run is stored as it starts, so that serve shows its curves.
	begin := sync.OnceFunc(func() { _ = store(fuzz.Outcome{Fuzzing: finding.Fuzzing{Folder: c.Output}}) })
	c.Show = func(s folder.Stats) {
		begin()
		l.Witness.Fuzzing(t.Name, s)
	}
	c.Found = func(_ fuzz.Bug, all fuzz.Outcome) bool {
		_ = store(all) // the last call tells what fails
		return false
	}
	run := l.Fuzzer
	if run == nil {
		run = fuzz.Run
	}
	outcome, err := run(ctx, c)
	if outcome.Executions == 0 && outcome.Bugs == nil {
		return err
	}
	l.keep(v, outcome.Reached)
	return cmp.Or(err, store(outcome))
}

// withoutEchoes drops the overflows of an access that is also a use after free: a stale pointer lands beside live blocks too.
func withoutEchoes(bugs []fuzz.Bug) []fuzz.Bug {
	return slices.DeleteFunc(slices.Clone(bugs), func(b fuzz.Bug) bool {
		return b.Report.Kind == finding.HeapOverflow && slices.ContainsFunc(bugs, func(other fuzz.Bug) bool {
			return other.Report.Kind == finding.UseAfterFree && other.IsProved && other.Finding().Location == b.Finding().Location
		})
	})
}

// programIn finds a command's programs in the copy: its first word, and any that a wrapper such as env is to run.
func programIn(paths mirror.Paths, dir string, args []string) ([]string, error) {
	found := slices.Clone(args)
	for i, arg := range args {
		path := arg
		if !filepath.IsAbs(arg) {
			path = filepath.Join(dir, arg)
		}
		path = paths.Into(path)
		info, err := os.Stat(path)
		switch isProgram := err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0; {
		case isProgram && mirror.IsStale(path), i == 0 && err != nil && strings.Contains(arg, "/") && paths.Copy != "":
			return nil, fmt.Errorf("the build did not make %s\n  Name a program that it makes, by its path from %s, or add this one to the build", arg, dir)
		case isProgram:
			found[i] = path
		}
	}
	return found, nil
}

// describe adds what a proof has to what the fuzzer has seen.
func (l *loop) describe(f *finding.Finding, bug fuzz.Bug, args []string) {
	evidence, input := &f.Evidence[0], l.nearby(bug.Path)
	evidence.Report, evidence.Flaky = shortened(bug.Text), !bug.IsProved
	if evidence.Flaky {
		f.Status = finding.Suspected
	}
	var words []string
	for _, arg := range args {
		words = append(words, strings.ReplaceAll(l.nearby(arg), execute.InputMark, input))
	}
	switch {
	case !gone(bug.Path + folder.EarlierSuffix):
		evidence.Reproduce = folder.ShellWords(slices.Concat([]string{"memward", "fuzz", "run", input, "--", words[0]}, args[1:])...)
	case slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, execute.InputMark) }):
		evidence.Reproduce = folder.ShellWords(words...)
	default:
		evidence.Reproduce = folder.ShellWords(words...) + " < " + folder.ShellWords(input)
	}
}

// nearby names a file for the user's shell: by the workspace's link if it is in the copy, and from their directory.
func (l *loop) nearby(path string) string {
	if inside, err := filepath.Rel(l.paths.Copy, path); l.copy != nil && err == nil && filepath.IsLocal(inside) {
		path = filepath.Join(logPath(l.Settings, copyLink), inside)
	}
	return pathFrom(l.Dir, path)
}

func pathFrom(dir, path string) string {
	switch inside, err := filepath.Rel(dir, path); {
	case err != nil || !filepath.IsLocal(inside):
		return path
	case strings.Contains(inside, "/"):
		return inside
	default:
		return "./" + inside
	}
}

// shortened keeps a sanitizer's report up to its picture of the shadow memory.
func shortened(report string) string {
	const longest = 16 << 10
	report, _, _ = strings.Cut(report, "Shadow bytes around")
	return strings.ToValidUTF8(strings.TrimSpace(report[:min(len(report), longest)]), "\uFFFD")
}
