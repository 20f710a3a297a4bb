package fleet

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fleet/job"
)

// parcel is the files that a target needs.
type parcel struct {
	// sources has each one's path here, by its path on a worker.
	sources map[string]string
	size    int64
}

// add takes the wanted files at or under a path. It leaves out what is hidden, and links that lead out of within: either
// may be a secret. What cannot be read is missed on the worker, which says so.
func (p *parcel) add(from, to, within string, isWanted func(name string) bool) {
	_ = filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil
		case path != from && entry.Name()[0] == '.' && entry.Name() != ".libs" && entry.IsDir():
			return fs.SkipDir
		case path != from && entry.Name()[0] == '.' || !isWanted(entry.Name()):
			return nil
		}
		resolved, _ := filepath.EvalSymlinks(path)
		inside, _ := filepath.Rel(within, resolved)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && filepath.IsLocal(inside) {
			p.sources[filepath.Join(to, path[len(from):])], p.size = path, p.size+info.Size()
		}
		return nil
	})
}

func anything(string) bool { return true }

// addArgument takes what an argument names in the tree, and gives the argument as a worker is to have it.
func (p *parcel) addArgument(arg, dir, tree string) string {
	named := arg[strings.IndexByte(arg, '=')+1:]
	path := named
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	// libtool's script knows only the place where it was made.
	wrapped := filepath.Join(filepath.Dir(path), ".libs", filepath.Base(path))
	if _, err := os.Stat(wrapped); err == nil && filepath.IsAbs(named) {
		path = wrapped
	}
	inside, err := filepath.Rel(tree, path)
	if err != nil || !filepath.IsLocal(inside) || named == "" {
		return arg
	}
	if p.add(path, inside, tree, anything); filepath.IsAbs(named) {
		return strings.TrimSuffix(arg, named) + job.Tree + "/" + inside
	}
	return arg
}

// pack stores what a target needs of the tree: what its arguments name, and the shared libraries there.
func (s *Submitter) pack(ctx context.Context, c check.NamedCampaign) (job.Target, error) {
	tree, p := s.assignment.Tree, &parcel{sources: map[string]string{}}
	t := job.Target{Name: c.Name, Timeout: c.Timeout, MemoryLimit: c.MemoryLimit, MaxLen: c.MaxLen, Reuse: c.Reuse, Order: c.Order, Energy: c.Energy}
	t.Dir, _ = filepath.Rel(tree, c.Dir) // both are absolute
	p.add(tree, ".", tree, regexp.MustCompile(`\.so(\.\d+)*$`).MatchString)
	for path := range p.sources {
		t.Libraries = append(t.Libraries, filepath.Dir(path))
	}
	t.Libraries = slices.Compact(slices.Sorted(slices.Values(t.Libraries)))
	for _, arg := range c.Args {
		t.Args = append(t.Args, p.addArgument(arg, c.Dir, tree))
	}
	for i, path := range c.Dictionaries {
		t.Dictionaries = append(t.Dictionaries, fmt.Sprint(".memward-tokens/", i))
		p.add(path, t.Dictionaries[i], "/", anything)
	}
	for _, path := range slices.Sorted(maps.Keys(p.sources)) {
		t.Files = append(t.Files, job.File{Path: path})
	}
	s.Tell(fmt.Sprintf("workers get %s of the tree for %s (files: %d)", finding.Size(p.size), c.Name, len(t.Files)))
	return t, each(ctx, len(t.Files), func(ctx context.Context, i int) error {
		data, err := os.ReadFile(p.sources[t.Files[i].Path])
		if err == nil {
			t.Files[i].Key, err = s.Store.PutOnce(ctx, job.Files, data)
		}
		return err
	})
}
