package web

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/watch"
)

type campaigns struct {
	Campaigns []campaign `json:"campaigns"`
}

// campaign is a fuzzer's output folder as it is now.
type campaign struct {
	Command string `json:"command"`
	finding.Fuzzing
	History  []folder.Moment      `json:"history"`
	Coverage []folder.CoveredFile `json:"coverage"`
	// Fault says why a part is missing.
	Fault string `json:"fault,omitempty"`
}

// fuzzing also gives the paths of the covered files, by their names.
func (s *snapshot) fuzzing() (all campaigns, covered map[string]string) {
	all.Campaigns, covered = []campaign{}, map[string]string{}
	for _, run := range s.runs {
		if run.Fuzzing == nil || run.Fuzzing.Folder == "" {
			continue
		}
		c := campaign{Command: run.Command, Fuzzing: *run.Fuzzing}
		// A folder that was used again has only the latest run.
		if c.Folder = s.name(c.Folder); slices.ContainsFunc(all.Campaigns, func(later campaign) bool { return later.Folder == c.Folder }) {
			continue
		}
		history, historyErr := folder.ReadHistory(run.Fuzzing.Folder)
		coverage, coverageErr := folder.ReadCoverage(run.Fuzzing.Folder)
		if err := errors.Join(historyErr, coverageErr); errors.Is(err, fs.ErrNotExist) {
			c.Fault = "the output folder is gone, or its curves and coverage are not written yet"
		} else if err != nil {
			c.Fault = err.Error()
		}
		for i, file := range coverage {
			if coverage[i].Path = s.name(file.Path); filepath.IsAbs(file.Path) {
				covered[coverage[i].Path] = file.Path
			}
		}
		c.History, c.Coverage = orEmpty(history), orEmpty(coverage)
		all.Campaigns = append(all.Campaigns, c)
	}
	return all, covered
}

type watches struct {
	Watches []watched `json:"watches"`
}

type watched struct {
	watch.Series
	IsRunning bool `json:"running"`
}

func (p Project) watches(all []watch.Series, now time.Time) watches {
	shown := []watched{}
	for _, series := range all {
		series.Sites = slices.Clone(series.Sites)
		for i, site := range series.Sites {
			calls := orEmpty(slices.Clone(site.Calls))
			for at, call := range calls {
				calls[at].File, calls[at].Module = p.name(call.File), p.name(call.Module)
			}
			series.Sites[i].Calls = calls
		}
		shown = append(shown, watched{series, now.Before(series.Expires)})
	}
	return watches{shown}
}
