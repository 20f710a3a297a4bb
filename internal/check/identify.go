package check

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/memward/memward/internal/baseline"
	"github.com/memward/memward/internal/finding"
)

// identify gives each finding its id, and the entry that would accept it. The baseline's
// ids come before the workspace's, so that every clone of a project agrees on them.
func (r *run) identify(ctx context.Context, o *outcome, files *sources) error {
	var found, known []finding.Identity
	var fingerprints []string
	for _, f := range o.Report.Findings {
		entry := entryOf(f, files)
		o.Entries = append(o.Entries, entry)
		found = append(found, entry.Identity())
		fingerprints = append(fingerprints, entry.Identity().Fingerprint)
	}
	if found == nil {
		return nil
	}
	for _, entry := range r.accepted {
		known = append(known, entry.Identity())
	}
	slices.Sort(fingerprints)

	// The workspace keeps paths from the root, so a project can be moved.
	root := r.Settings.Root
	return r.workspace.Identify(ctx, slices.Compact(fingerprints), func(remembered []finding.Identity) []finding.Identity {
		for _, identity := range remembered {
			identity.File = filepath.Join(root, identity.File)
			known = append(known, identity)
		}
		finding.Identify(found, known, gone)
		for i, identity := range found {
			o.Report.Findings[i].ID, o.Entries[i].ID = identity.ID, identity.ID
			found[i].File, _ = filepath.Rel(root, identity.File)
		}
		return found
	})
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
