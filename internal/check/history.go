package check

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/memward/memward/internal/baseline"
	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/workspace"
)

const (
	historyVersion = 1
	historyRecord  = "runs"

	// The oldest of each are dropped.
	mostCommands  = 100
	mostSightings = 1000
	mostCleared   = 1000
)

// history is what runs have shown, as the workspace keeps it: apart from any scan, which may come later.
type history struct {
	Version int `json:"version"`
	// Commands has the latest first.
	Commands []commandRuns `json:"commands"`
	// Cleared holds the fingerprints of the sightings that a clean run removed.
	Cleared []string `json:"cleared,omitempty"`
}

// commandRuns is what a command has shown since it last ran clean.
type commandRuns struct {
	// Key is the same for runs with equal arguments, directory and preset.
	Key       string      `json:"key"`
	Latest    finding.Run `json:"latest"`
	Sightings []sighting  `json:"sightings"`
}

// sighting is an error that a run reached by one trace.
type sighting struct {
	Finding finding.Finding `json:"finding"`
	// Entry would accept it. Its Code tells when the line has changed.
	Entry baseline.Entry `json:"entry"`
}

func (s sighting) fingerprint() string { return s.Entry.Identity().Fingerprint }

// parseHistory gives an empty history for data that it cannot read.
func parseHistory(data []byte) (h history, ok bool) {
	if json.Unmarshal(data, &h) != nil || h.Version != historyVersion || slices.ContainsFunc(h.Commands, commandRuns.damaged) {
		return history{Version: historyVersion}, data == nil
	}
	return h, true
}

func (c commandRuns) damaged() bool {
	return slices.ContainsFunc(c.Sightings, func(s sighting) bool { return len(s.Finding.Evidence) != 1 })
}

func storedRuns(ctx context.Context, w *workspace.Workspace, observer Observer) (history, error) {
	data, err := w.Record(ctx, historyRecord)
	h, ok := parseHistory(data)
	if !ok {
		observer.Warn("the stored runs are from another version of memward, and are left out\n  Run them again")
	}
	return h, err
}

func storeRun(ctx context.Context, w *workspace.Workspace, latest commandRuns, clean bool) error {
	return w.UpdateRecord(ctx, historyRecord, func(data []byte) ([]byte, error) {
		h, _ := parseHistory(data) // storedRuns has warned
		return json.Marshal(h.with(latest, clean).bounded())
	})
}

// forget removes the sightings of a bug that is known to be gone.
func forget(ctx context.Context, e Execution, isGone func(sighting) bool) error {
	return withWorkspace(ctx, e.Settings, e.Observer.Warn, func(w *workspace.Workspace) error {
		return w.UpdateRecord(ctx, historyRecord, func(data []byte) ([]byte, error) {
			h, _ := parseHistory(data) // what cannot be read has none
			for i, command := range h.Commands {
				h.Commands[i].Sightings = slices.DeleteFunc(command.Sightings, func(s sighting) bool {
					if !isGone(s) {
						return false
					}
					h.Cleared = append(h.Cleared, s.fingerprint())
					return true
				})
			}
			return json.Marshal(h.bounded())
		})
	})
}

// with adds a run. Unless it is clean, the command's earlier sightings stay: an error may have stopped it short of them.
func (h history) with(latest commandRuns, clean bool) history {
	at := slices.IndexFunc(h.Commands, func(c commandRuns) bool { return c.Key == latest.Key })
	fresh, others := latest.Sightings, slices.Clone(h.Commands)
	latest.Sightings, h.Cleared = slices.Clone(fresh), slices.Clone(h.Cleared)
	if at >= 0 {
		for _, old := range others[at].Sightings {
			switch {
			case slices.ContainsFunc(fresh, func(s sighting) bool { return crash.SameBug(s.Finding, old.Finding) }):
			case clean:
				h.Cleared = append(h.Cleared, old.fingerprint())
			default:
				latest.Sightings = append(latest.Sightings, old)
			}
		}
		others = slices.Delete(others, at, at+1)
	}
	for _, s := range fresh {
		seen := s.fingerprint()
		h.Cleared = slices.DeleteFunc(h.Cleared, func(cleared string) bool { return cleared == seen })
	}
	if at >= 0 || len(fresh) > 0 || latest.Latest.Fuzzing != nil && latest.Latest.Fuzzing.Folder != "" {
		h.Commands = append([]commandRuns{latest}, others...)
	}
	return h
}

func (h history) bounded() history {
	h.Cleared = h.Cleared[max(0, len(h.Cleared)-mostCleared):]
	h.Commands = slices.Clone(h.Commands[:min(len(h.Commands), mostCommands)])
	// One large batch must not push out all the rest.
	room := 2 * mostSightings
	for i, c := range h.Commands {
		h.Commands[i].Sightings = c.Sightings[:min(len(c.Sightings), room, mostSightings)]
		room -= len(h.Commands[i].Sightings)
	}
	return h
}
