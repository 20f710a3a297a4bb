package check

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/memward/memward/internal/baseline"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/workspace"
)

// identify gives each finding its id, and the entry that would accept it.
func (r *run) identify(ctx context.Context, o *outcome, files *sources) error {
	for _, f := range o.Report.Findings {
		o.Entries = append(o.Entries, entryOf(f, files))
	}
	return o.assignIDs(ctx, r.workspace, r.Settings.Root, r.accepted)
}

// assignIDs names the findings that have no id yet. The baseline's ids come before the workspace's,
// so that every clone of a project agrees on them. With no workspace, only the baseline's are known.
func (o *outcome) assignIDs(ctx context.Context, w *workspace.Workspace, root string, accepted []baseline.Entry) error {
	var found, known []finding.Identity
	var fingerprints []string
	var unnamed []int
	for i, entry := range o.Entries {
		if entry.ID != "" {
			// Without its fingerprint, the id is reserved and nothing continues it.
			known = append(known, finding.Identity{ID: entry.ID})
			continue
		}
		unnamed = append(unnamed, i)
		found = append(found, entry.Identity())
		fingerprints = append(fingerprints, entry.Identity().Fingerprint)
	}
	if found == nil {
		return nil
	}
	for _, entry := range accepted {
		known = append(known, entry.Identity())
	}
	slices.Sort(fingerprints)

	// The workspace keeps paths from the root, so a project can be moved.
	assign := func(remembered []finding.Identity) []finding.Identity {
		for _, identity := range remembered {
			identity.File = filepath.Join(root, identity.File)
			known = append(known, identity)
		}
		finding.Identify(found, known, gone)
		for i, identity := range found {
			o.Report.Findings[unnamed[i]].ID, o.Entries[unnamed[i]].ID = identity.ID, identity.ID
			found[i].File, _ = filepath.Rel(root, identity.File)
		}
		return found
	}
	if w == nil {
		assign(nil)
		return nil
	}
	return w.Identify(ctx, slices.Compact(fingerprints), assign)
}

func entryOf(f finding.Finding, files *sources) baseline.Entry {
	file := files.file(f.Location.File)
	above, below := file.Neighbours(f.Location.Line)
	entry := baseline.Entry{
		Kind: f.Kind, File: cmp.Or(f.Location.File, "/"), Function: f.Location.Function,
		Code: file.Code(f.Location.Line), Context: finding.Digest(above, below, origin(f).Function),
	}
	for _, step := range f.Trace {
		if step.File != "" && step.File != entry.File && !slices.Contains(entry.Via, step.File) {
			entry.Via = append(entry.Via, step.File)
		}
		if step.Function != "" && step.Function != entry.Function && !slices.Contains(entry.Through, step.Function) {
			entry.Through = append(entry.Through, step.Function)
		}
	}
	slices.Sort(entry.Through)
	slices.Sort(entry.Via)
	return entry
}
