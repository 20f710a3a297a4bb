package fuzz

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/memward/memward/internal/finding"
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
	// recent are the executions at the last few looks, for the rate.
	recent []reading
	// cycleOfFind is the cycle in which the corpus last grew, to that many entries.
	cycleOfFind, entries int
	hasStats             bool
}

type reading struct {
	at         time.Time
	executions int64
}

// monitored does some work, and writes the folder now and then and at the end.
func (c *campaign) monitored(work func() error) error {
	m := &monitor{campaign: c}
	c.Show(m.look())
	c.warnOfLibFuzzerArguments()
	done := make(chan error, 1)
	go func() { done <- work() }()
	show, refresh := time.NewTicker(showEvery), time.NewTicker(refreshEvery)
	defer show.Stop()
	defer refresh.Stop()
	for failure := error(nil); ; {
		select {
		case <-show.C:
			s := m.look()
			if c.Show(s); time.Since(s.Started) >= time.Second && c.resumed.Load() {
				c.folder.Record(s, false)
			}
			// afl-whatsup divides by the size of the corpus.
			if !m.hasStats && c.resumed.Load() && s.Entries > 0 {
				m.hasStats, failure = true, cmp.Or(failure, c.folder.SaveStats(s, c.Args[0], c.corpus.Seen()))
			}
			if time.Since(s.Started) > deafAfter {
				m.warnIfDeaf()
			}
			if failure = cmp.Or(failure, c.subject.program.CheckUnchanged()); failure != nil {
				c.stop()
			}
		case <-refresh.C:
			if failure = cmp.Or(failure, m.refresh(m.look())); failure != nil {
				c.stop()
			}
		case err := <-done:
			s := m.look()
			c.Show(s)
			m.warnIfDeaf()
			c.folder.Record(s, true)
			c.folder.Log(fmt.Sprintf("stopped: executions %d, edges %d, crashes %d, hangs %d", s.Executions, s.Edges, s.Crashes, s.Hangs))
			return cmp.Or(err, failure, m.refresh(s))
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

// refresh writes first what cannot be made again. Until the last run's inputs are back, its statistics are the truer.
func (m *monitor) refresh(s folder.Stats) error {
	if !m.resumed.Load() {
		return m.folder.Flush()
	}
	state, seen := folder.State{RunTime: s.RunTime, Executions: s.Executions, Finished: m.corpus.Finished(), Counts: map[string]int64{}}, m.corpus.Seen()
	for _, bug := range m.bugs.list() {
		state.Counts[filepath.Base(bug.Path)] = bug.Count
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
