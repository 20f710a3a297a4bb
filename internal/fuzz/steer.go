package fuzz

import (
	"slices"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/direct"
)

// Heading is where a campaign is to go. It may be set, and Known closed, after the campaign has begun.
type Heading struct {
	Known <-chan struct{}
	// Map is nil if there is no heading after all.
	Map *direct.Map
}

// steer renews the corpus's lures until the campaign ends, in a small share of the time.
func (c *campaign) steer() {
	if !c.awaitHeading() || c.Heading.Map == nil {
		return
	}
	compass := c.Heading.Map.Compass(c.places())
	c.isSteered.Store(true)
	for {
		began, bugs := time.Now(), c.bugs.list()
		reached, hits := c.corpus.Trodden()
		c.corpus.Steer(compass.Lures(reached, hits, func(goal finding.Location) bool {
			return slices.ContainsFunc(bugs, func(b Bug) bool {
				return b.Finding().Location.File == goal.File && b.Finding().Location.Line == goal.Line
			})
		}))
		select {
		case <-c.running.Done():
			return
		case <-time.After(max(showEvery, 100*time.Since(began))):
		}
	}
}

// awaitHeading is false if the campaign has none, or ends first.
func (c *campaign) awaitHeading() bool {
	if c.Heading == nil {
		return false
	}
	select {
	case <-c.Heading.Known:
		return true
	case <-c.running.Done():
		return false
	}
}

// learnHints gives the worker's dictionary the findings' constants, once.
func (w *worker) learnHints() {
	if w.knowsHints || !w.isSteered.Load() {
		return
	}
	w.knowsHints = true
	for _, goal := range w.Heading.Map.Goals {
		if goal.IsFinding {
			w.havoc.Dictionary.Learn(goal.Hints)
		}
	}
}

// reachedPlaces gives where the edges that have run start.
func (c *campaign) reachedPlaces() (places []finding.Location) {
	reached, _ := c.corpus.Trodden()
	for _, edge := range reached {
		if all := c.places(); int(edge) < len(all) && all[edge].File != "" {
			places = append(places, all[edge])
		}
	}
	return places
}
