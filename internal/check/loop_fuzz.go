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
	"github.com/memward/memward/internal/workspace"
)

// fuzzFolder, in the workspace, has an output folder for each target.
const fuzzFolder = "fuzz"

// fuzzing is the work on one target.
type fuzzing struct {
	*loop
	campaign NamedCampaign

	// reading guards the rest.
	reading sync.Mutex
	verdict *verdict
	proved  []fuzz.Bug
	latest  fuzz.Outcome
}

// prepareTargets leaves out, as failed stages, those that cannot be fuzzed.
func (l *loop) prepareTargets(ctx context.Context) (ready []*fuzzing) {
	for _, t := range l.Targets {
		f := &fuzzing{loop: l, campaign: NamedCampaign{t.Name, l.Campaign}}
		if err := f.prepare(t); err == nil {
			ready = append(ready, f)
		} else {
			l.during(ctx, "fuzz "+t.Name, func() error { return err })
		}
	}
	return ready
}

func (f *fuzzing) prepare(t settings.Target) (err error) {
	c := &f.campaign
	if f.verdict, err = f.newVerdict(t.Args); err != nil {
		return err
	}
	f.verdict.rerun = f.rerunIn(t.Dir).ofTarget(t.Args, c.Target)
	if c.Args, err = programIn(f.paths, t.Dir, t.Args); err != nil {
		return NothingRanError{err}
	}
	if c.Seeds, err = f.inputsAt(t.Seeds); err != nil {
		return err
	}
	if c.Dictionaries, err = f.inputsAt(t.Dictionaries); err != nil {
		return err
	}
	if c.Output, err = workspace.Folder(f.Settings.Workspace, fuzzFolder); err != nil {
		return err
	}
	if c.Output = filepath.Join(c.Output, t.Name); f.Fresh && folder.IsOutput(c.Output) {
		os.RemoveAll(c.Output)
	}
	c.Dir, c.Heading = f.paths.Into(t.Dir), &f.heading
	return nil
}

// inputsAt also finds those that the build has made.
func (l *loop) inputsAt(paths []string) (found []string, err error) {
	for _, path := range paths {
		if found = append(found, l.paths.Shown(path)); gone(l.paths.Shown(path)) {
			return nil, NothingRanError{fmt.Errorf("there is no %s\n  Name a file, or a folder of files", path)}
		}
	}
	return found, nil
}

// fuzzHere gives each target the same share of the threads' time: side by side, and in turns if there are more than threads.
func (l *loop) fuzzHere(ctx context.Context, targets []*fuzzing) {
	threads := l.Campaign.Threads
	for turn := range slices.Chunk(targets, threads) {
		for i, f := range turn {
			f.campaign.Threads, f.campaign.Time = (threads+i)/len(turn), l.Campaign.Time*time.Duration(len(turn))/time.Duration(len(targets))
		}
		l.fuzzSideBySide(ctx, turn, func(ctx context.Context, c NamedCampaign) (fuzz.Outcome, error) { return fuzz.Run(ctx, c.Campaign) })
	}
}

func (l *loop) assign(targets []*fuzzing) {
	a := Assignment{Tree: l.paths.Into(l.Settings.Root), Paths: l.paths, Time: l.Campaign.Time, Undirected: l.Undirected}
	for _, f := range targets {
		a.Campaigns = append(a.Campaigns, f.campaign)
	}
	l.Remote.Assign(a)
}

type fuzzer func(context.Context, NamedCampaign) (fuzz.Outcome, error)

func (l *loop) fuzzSideBySide(ctx context.Context, targets []*fuzzing, run fuzzer) {
	var running sync.WaitGroup
	for _, f := range targets {
		if ctx.Err() == nil {
			running.Go(func() { l.during(ctx, "fuzz "+f.campaign.Name, func() error { return f.run(ctx, run) }) })
		}
	}
	running.Wait()
}

func (f *fuzzing) run(ctx context.Context, run fuzzer) error {
	c := f.campaign
	// The run is stored as it starts, so that serve shows its curves. The last store tells of what fails.
	begin := sync.OnceFunc(func() {
		_ = f.store(ctx, &fuzz.Outcome{Fuzzing: finding.Fuzzing{Folder: c.Output, Executions: folder.Executions(c.Output)}})
	})
	// Proofs are kept under the scan's ids, so those of early bugs have had to wait for it.
	catchUp := sync.OnceFunc(func() { _ = f.store(ctx, nil) })
	c.Show = func(s folder.Stats) {
		if begin(); f.hasScanEnded() {
			catchUp()
		}
		f.Witness.Fuzzing(c.Name, s)
	}
	c.Found = func(_ fuzz.Bug, all fuzz.Outcome) bool {
		_ = f.store(ctx, &all)
		return false
	}
	c.Proved = f.announce
	outcome, err := run(ctx, c)
	if outcome.Executions == 0 && outcome.Bugs == nil && err != nil {
		return NothingRanError{err}
	}
	f.keep(f.verdict, outcome.Reached)
	return cmp.Or(err, f.store(ctx, &outcome))
}

func (f *fuzzing) announce(bug fuzz.Bug) {
	f.reading.Lock()
	defer f.reading.Unlock()
	f.proved = append(f.proved, bug)
	if slices.ContainsFunc(withoutEchoes(f.proved), func(other fuzz.Bug) bool { return other.Is(bug.Fault) }) {
		f.Witness.Confirmed(f.verdict.findingOf(bug), bug.Path)
	}
}

// store takes an outcome, or with nil the latest again.
func (f *fuzzing) store(ctx context.Context, outcome *fuzz.Outcome) error {
	f.reading.Lock()
	defer f.reading.Unlock()
	v, o := f.verdict, *cmp.Or(outcome, &f.latest)
	if outcome == nil && o.Bugs == nil {
		return nil
	}
	o.Bugs = withoutEchoes(o.Bugs)
	v.readBugs(o, f.campaign.Name)
	for i, bug := range o.Bugs {
		f.describe(&v.latest.Sightings[i].Finding, bug, f.campaign.Args)
	}
	// Without the sanitizer, an input that no longer fails shows nothing.
	f.latest, v.isWhole, v.keepsProofs = o, o.Resumed && !v.rerun.IsPlain, f.hasScanEnded()
	_, err := v.conclude(ctx, v.isWhole)
	return err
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
