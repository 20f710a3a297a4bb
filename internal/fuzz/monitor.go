package fuzz

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/symbol"
)

const (
	showEvery    = 250 * time.Millisecond
	refreshEvery = 30 * time.Second
	// deafAfter is how long all inputs may take one path before the user is told.
	deafAfter = 3 * time.Second
)

// monitor shows a campaign and keeps its folder fresh. It is for one goroutine.
type monitor struct {
	*campaign
	places func() []finding.Location
	// recent are the executions at the last few looks, for the rate.
	recent []reading
	// cycleOfFind is the cycle in which the corpus last grew, to that many entries.
	cycleOfFind, entries int
}

type reading struct {
	at         time.Time
	executions int64
}

// monitored does some work, and writes the folder now and then and at the end.
func (c *campaign) monitored(work func() error) error {
	m := &monitor{campaign: c, places: sync.OnceValue(c.edgePlaces)}
	if err := m.refresh(m.look(), false); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	show, refresh := time.NewTicker(showEvery), time.NewTicker(refreshEvery)
	defer show.Stop()
	defer refresh.Stop()
	for failure := error(nil); ; {
		select {
		case <-show.C:
			s := m.look()
			if c.Show(s); time.Since(s.Started) >= time.Second {
				c.folder.Record(s, false)
			}
			if time.Since(s.Started) > deafAfter {
				m.warnIfDeaf()
			}
			if failure = cmp.Or(failure, c.subject.program.CheckUnchanged()); failure != nil {
				c.stop()
			}
		case <-refresh.C:
			if failure = cmp.Or(failure, m.refresh(m.look(), true)); failure != nil {
				c.stop()
			}
		case err := <-done:
			s := m.look()
			c.Show(s)
			m.warnIfDeaf()
			c.folder.Record(s, true)
			c.folder.Log(fmt.Sprintf("stopped after %d executions, with %d edges, %d crashes and %d hangs", s.Executions, s.Edges, s.Crashes, s.Hangs))
			return cmp.Or(err, failure, m.refresh(s, true))
		}
	}
}

func (c *campaign) executions() int64 {
	total := c.folder.Before.Executions
	for _, w := range c.workers {
		total += w.executed.Load()
	}
	return total
}

func (m *monitor) look() folder.Stats {
	s := m.tally.stats()
	s.Census, s.Mode, s.Threads, s.Timeout, s.AllEdges = m.corpus.Census(), m.info.Mode, m.Threads, m.Timeout, m.info.Edges
	s.RunTime, s.Executions = m.folder.Before.RunTime+time.Since(s.Started), m.executions()
	s.ExecutionsSinceCrash += s.Executions
	if s.Entries > m.entries {
		m.cycleOfFind, m.entries = s.Cycles, s.Entries
	}
	s.CyclesWithoutFind = s.Cycles - m.cycleOfFind
	const looksInRate = 12
	m.recent = append(m.recent[max(0, len(m.recent)-looksInRate):], reading{time.Now(), s.Executions})
	s.Rate = float64(s.Executions-m.recent[0].executions) / max(time.Since(m.recent[0].at).Seconds(), 1e-3)
	for _, bug := range m.bugs.list() {
		if s.Failures += bug.Count; bug.Report.Kind == finding.Hang {
			s.Hangs++
		} else {
			s.Crashes++
		}
	}
	return s
}

// refresh writes first what cannot be made again.
func (m *monitor) refresh(s folder.Stats, withViews bool) error {
	state, seen := folder.State{RunTime: s.RunTime, Executions: s.Executions, Finished: m.corpus.Finished(), Counts: map[string]int64{}}, m.corpus.Seen()
	for _, bug := range m.bugs.list() {
		state.Counts[filepath.Base(bug.Path)] = bug.Count
	}
	if !withViews {
		return m.folder.SaveStats(s, m.Args[0], seen)
	}
	err := cmp.Or(m.folder.Flush(), m.folder.SaveState(state), m.folder.SaveStats(s, m.Args[0], seen), m.folder.SaveCharts())
	if m.subject.program.CheckUnchanged() != nil {
		return err
	}
	return cmp.Or(err, m.folder.SaveCoverage(s, strings.Join(m.Args, " "), m.places(), seen))
}

// edgePlaces gives each edge's source line, by the edge's number.
func (c *campaign) edgePlaces() (places []finding.Location) {
	for _, module := range c.info.Modules {
		places = slices.Concat(places, make([]finding.Location, module.First-len(places)), symbol.Lines(module.Path, module.Addresses))
	}
	return places
}

// warnIfDeaf catches a forgotten @@, and a program that only prints its usage.
func (m *monitor) warnIfDeaf() {
	const enough = 200
	if _, said := m.warned.Load("deaf"); said || m.tally.varies.Load() || m.executions()-m.folder.Before.Executions < enough {
		return
	}
	advice := "If the program reads a file, put @@ where its name goes"
	if m.subject.program.TakesFile() || m.info.Persistent {
		advice = "Check its arguments, that its parser was built with --fuzz too, and that the seeds are valid inputs"
	}
	output := ""
	if results, err := m.subject.program.Plain(m.targets).Run(execute.BatchOf([]byte("0\n")), execute.Options{Timeout: m.Timeout}); err == nil {
		output = fmt.Sprintf(". On its own it exits with %d%s", results[0].ExitCode(), execute.Quote(results[0].Output))
	}
	m.warnOnce("deaf", fmt.Sprintf("%s has taken the same path for every input%s\n  %s", m.Args[0], output, advice))
}
