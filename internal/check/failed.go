package check

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/mirror"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/workspace"
)

const (
	failuresVersion = 1
	failuresRecord  = "failed sites"
	mostFailures    = 5000
)

// failures are the sites at which runs have crashed or leaked, the latest last. They stay when a bug is fixed, since
// that is where it would come back.
type failures struct {
	Version int          `json:"version"`
	Sites   []failedSite `json:"sites"`
}

// failedSite is known by its code, or else by its function and line, so that it survives a move or an edit.
type failedSite struct {
	// File is from the project's root.
	File     string `json:"file"`
	Function string `json:"function"`
	// Line is 0 for all of a function that has leaked: an allocation has no check of its own.
	Line int    `json:"line"`
	Code string `json:"code"`
}

func parseFailures(data []byte) (f failures) {
	if json.Unmarshal(data, &f) != nil || f.Version != failuresVersion {
		return failures{Version: failuresVersion}
	}
	return f
}

func (v *verdict) storeFailures(ctx context.Context, w *workspace.Workspace) error {
	var sites []failedSite
	for _, s := range v.latest.Sightings[:min(len(v.latest.Sightings), mostSightings)] {
		at := s.Finding.Location
		if file, err := filepath.Rel(v.Settings.Root, at.File); err == nil && s.Finding.Kind == finding.Leak {
			sites = append(sites, failedSite{File: file, Function: at.Function})
		} else if err == nil && at.Line > 0 {
			sites = append(sites, failedSite{file, at.Function, at.Line, s.Entry.Code})
		}
	}
	if sites == nil {
		return nil
	}
	return w.UpdateRecord(ctx, failuresRecord, func(data []byte) ([]byte, error) {
		all, isKnown := parseFailures(data), map[failedSite]bool{}
		all.Sites = slices.DeleteFunc(append(all.Sites, sites...), func(site failedSite) bool {
			defer func() { isKnown[site] = true }()
			return isKnown[site]
		})
		all.Sites = all.Sites[max(0, len(all.Sites)-mostFailures):]
		return json.Marshal(all)
	})
}

// hasFailed gives the test that the guard makes of each access, or nil if no run has failed.
func hasFailed(ctx context.Context, s *settings.Settings) func(finding.Location) bool {
	root, byFile, files := s.Root, map[string][]failedSite{}, newSources(nil)
	if original := mirror.Inherited().Root; original != "" {
		root = original
	}
	for _, site := range parseFailures(workspace.PeekRecord(ctx, s.Workspace, failuresRecord)).Sites {
		path := filepath.Join(root, site.File)
		byFile[path] = append(byFile[path], site)
	}
	if len(byFile) == 0 {
		return nil
	}
	return func(at finding.Location) bool {
		path := files.realPath(at.File)
		return slices.ContainsFunc(byFile[path], func(site failedSite) bool {
			if site.Function == at.Function && (site.Line == 0 || site.Line == at.Line) {
				return true
			}
			return site.Code != "" && site.Code == files.file(path).Code(at.Line)
		})
	}
}
