package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	aflName        = "afl"
	directedName   = "memward"
	undirectedName = "undirected"
)

// claim is an input that a contestant says is a crash, and when it said so.
type claim struct {
	path  string
	after time.Duration
}

// contestant is one run of a fuzzer.
type contestant interface {
	command() (dir string, args []string)
	// hear gets each line of standard error as it is printed.
	hear(line string)
	// began is when the clock started, or zero before that.
	began() time.Time
	// claims are the inputs that it has reported so far, and leftovers those that it has only saved.
	claims() []claim
	leftovers() []claim
}

func (t trial) newContestant() contestant {
	if t.Contestant == aflName {
		return aflRun{t, time.Now()}
	}
	return &memwardRun{trial: t}
}

type aflRun struct {
	trial
	launched time.Time
}

func (a aflRun) command() (string, []string) {
	return a.folder(), slices.Concat([]string{"env", "AFL_NO_UI=1", "AFL_NO_AFFINITY=1", "AFL_SKIP_CPUFREQ=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
		"afl-fuzz", "-i", a.lab.path(a.program, "seeds"), "-o", "out", "-m", "none", "-s", fmt.Sprint(a.Trial), "--"}, a.lab.command(a.program, aflBuild, "@@"))
}

func (aflRun) hear(string)        {}
func (a aflRun) began() time.Time { return a.launched }
func (aflRun) leftovers() []claim { return nil }

func (a aflRun) claims() (claims []claim) {
	paths, _ := filepath.Glob(filepath.Join(a.folder(), "out/default/crashes/id:*")) // the pattern is valid
	for _, path := range paths {
		_, rest, _ := strings.Cut(filepath.Base(path), ",time:")
		digits, _, _ := strings.Cut(rest, ",")
		if milliseconds, err := strconv.Atoi(digits); err == nil {
			claims = append(claims, claim{path, time.Duration(milliseconds) * time.Millisecond})
		}
	}
	return claims
}

type memwardRun struct {
	trial
	mutex     sync.Mutex
	built     time.Time
	confirmed []claim
}

func (m *memwardRun) tree() string { return m.lab.path(m.program, "planted") }

// workspace outlasts the trial, because it holds memward's build.
func (m *memwardRun) workspace() string { return m.lab.path(m.program, "workspace-"+m.cpu) }

func (m *memwardRun) command() (string, []string) {
	args := []string{"env", "MEMWARD_WORKSPACE=" + m.workspace(), m.memward, "check", "--fresh", "--build", buildCommand,
		"--seed-dir", m.lab.path(m.program, "seeds"), "--time", m.Limit.String(), "--jobs", "1", "--seed", fmt.Sprint(m.Trial), "--format", "json"}
	if m.Contestant == undirectedName {
		args = append(args, "--undirected")
	}
	return m.tree(), slices.Concat(args, []string{"--", "./" + executable}, m.program.args)
}

func (m *memwardRun) hear(line string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.built.IsZero() {
		if strings.HasPrefix(line, "memward: built in ") {
			m.built = time.Now()
		}
	} else if match := regexp.MustCompile(`^memward: confirmed \S+ at .*?: (.+)$`).FindStringSubmatch(line); match != nil {
		path := match[1]
		if !filepath.IsAbs(path) {
			path = filepath.Join(m.tree(), path)
		}
		m.confirmed = append(m.confirmed, claim{path, time.Since(m.built)})
	}
}

func (m *memwardRun) began() time.Time {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.built
}

func (m *memwardRun) claims() []claim {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.confirmed)
}

func (m *memwardRun) leftovers() (saved []claim) {
	paths, _ := filepath.Glob(filepath.Join(m.workspace(), "fuzz/*/crashes/id_*")) // the pattern is valid
	for _, path := range paths {
		announced := slices.ContainsFunc(m.claims(), func(c claim) bool { return c.path == path })
		if info, err := os.Stat(path); err == nil && !announced && !strings.HasSuffix(path, ".report.txt") && info.ModTime().After(m.began()) {
			saved = append(saved, claim{path, info.ModTime().Sub(m.began())})
		}
	}
	return saved
}
