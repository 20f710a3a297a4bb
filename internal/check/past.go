package check

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/change"
)

// past shows the project as it was at the merge base, under today's paths. Clang reads the changed
// files from elsewhere, so the work tree is not touched, and what the change left alone is found in the caches.
type past struct {
	// standIns maps paths to the files that hold what they held then.
	standIns map[string]string
	// added are the files that did not exist.
	added map[string]bool
	// overlay is standIns for clang.
	overlay string
}

// recallPast writes its files to scratch.
func (r *run) recallPast(ctx context.Context, u *units, scratch string) (*past, error) {
	changes, err := r.base.Changes(ctx)
	if err != nil {
		return nil, err
	}
	p := &past{standIns: map[string]string{}, added: map[string]bool{}, overlay: filepath.Join(scratch, "overlay.json")}
	var objects []string
	for i, file := range changes {
		switch {
		case file.Submodule:
			r.Observer.Warn(fmt.Sprintf("the submodule %s has changed, but --diff takes its files to be old\n  Scan without --diff to see their findings", file.Path))
		case file.Object != "":
			objects = append(objects, file.Object)
			p.standIns[file.OldPath] = filepath.Join(scratch, file.Object)
			p.standIns[file.Path] = p.standIns[file.OldPath]
		default:
			p.added[file.Path] = true
			if err := p.hide(file, u, filepath.Join(scratch, strconv.Itoa(i))); err != nil {
				return nil, err
			}
		}
	}
	delete(p.standIns, "")
	if err := r.base.Extract(ctx, objects, scratch); err != nil {
		return nil, err
	}
	// Clang knows a file by the name that it was reached by.
	for _, path := range u.read {
		if standIn, changed := p.standIns[r.sources.realPath(path)]; changed {
			p.standIns[path] = standIn
		}
	}
	return p, build.WriteOverlay(p.overlay, p.standIns)
}

// hide makes a new header pass on to the one that it shadows, since an overlay cannot remove a file.
// One that git does not track stays as it is: it was probably generated, and then the old code needs it too.
func (p *past) hide(file change.File, u *units, standIn string) error {
	name := filepath.Base(file.Path)
	if file.Untracked || !slices.ContainsFunc(u.read, func(path string) bool { return filepath.Base(path) == name }) {
		return nil
	}
	p.standIns[file.Path] = standIn
	return os.WriteFile(standIn, fmt.Appendf(nil, "#include_next \"%s\"\n", name), 0o600)
}

// source returns the file to read for a path. A nil past is the present.
func (p *past) source(path string) string {
	if p != nil && p.standIns[path] != "" {
		return p.standIns[path]
	}
	return path
}

// had reports whether a changed file was at a path, or under it.
func (p *past) had(path string) bool {
	if p != nil {
		for changed := range p.standIns {
			if rest, found := strings.CutPrefix(changed, path); found && (rest == "" || rest[0] == '/') {
				return true
			}
		}
	}
	return false
}

// plan is today's plan without the sources that are new.
func (p *past) plan(today *build.Plan, files *sources) *build.Plan {
	then, indexOf := &build.Plan{}, map[int]int{}
	for i, unit := range today.Units {
		if !p.added[files.realPath(unit.Source)] {
			indexOf[i] = len(then.Units)
			then.Units = append(then.Units, unit)
		}
	}
	then.Targets = renumber(today.Targets, indexOf)
	return then
}
