package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/memward/memward/internal/guard"
)

// Guarded is what some built files record of their checks.
type Guarded struct {
	Ledgers []*guard.Ledger
	// Profile may be nil.
	Profile *guard.Profile
}

// built is a ledger, and when its file was written.
type built struct {
	*guard.Ledger
	time time.Time
}

const buildGuarded = "Build it with: make CC='memward cc'"

// ReadGuarded reads programs, libraries and object files. Of those in a directory, it takes the latest build of each source.
func ReadGuarded(ctx context.Context, paths []string, profile string, observer Observer) (g Guarded, err error) {
	bySource := map[string][]built{}
	for _, path := range paths {
		if err := gatherLedgers(ctx, path, bySource); err != nil {
			return g, err
		}
	}
	if len(bySource) == 0 {
		return g, fmt.Errorf("nothing in %s was built with --guard=sound or --guard=guided\n  Name a guarded program. %s", strings.Join(paths, ", "), buildGuarded)
	}
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		for _, b := range bySource[source] {
			g.Ledgers = append(g.Ledgers, b.Ledger)
		}
		if info, err := os.Stat(source); err == nil && info.ModTime().After(bySource[source][0].time) {
			observer.Warn(source + " has changed since it was built")
		}
	}
	if profile == "" {
		return g, nil
	}
	if g.Profile, err = readProfile(profile); err == nil && !slices.ContainsFunc(g.Ledgers, func(l *guard.Ledger) bool { return g.Profile.Of(l) != nil }) {
		err = fmt.Errorf("the profile %s is of other code\n  Build this code with --guard-count, and run it again", profile)
	}
	return g, err
}

func gatherLedgers(ctx context.Context, root string, bySource map[string][]built) error {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		advice := buildGuarded
		if err = addLedgers(root, bySource); errors.Is(err, guard.ErrNotELF) {
			advice = "For a static library or an object built with -flto, name the program that it is linked into"
		}
		if err != nil {
			return fmt.Errorf("cannot read %s: %w\n  %s", root, err, advice)
		}
		return nil
	}
	return filepath.WalkDir(root+"/", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // a search goes on past what it may not read
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == ".memward" || holdsCMakeProbes(path)):
			return fs.SkipDir
		case entry.Type().IsRegular():
			err := addLedgers(path, bySource)
			if err != nil && !errors.Is(err, guard.ErrNotGuarded) && !errors.Is(err, guard.ErrNotELF) && !errors.Is(err, fs.ErrPermission) {
				return fmt.Errorf("cannot read %s: %w\n  Build it again, or name another program", path, err)
			}
		}
		return ctx.Err()
	})
}

// holdsCMakeProbes tells them from a target's objects, which CMake keeps in NAME.dir.
func holdsCMakeProbes(dir string) bool {
	return filepath.Base(filepath.Dir(dir)) == "CMakeFiles" && filepath.Ext(dir) != ".dir"
}

// addLedgers lets a file's ledgers replace those of older files.
func addLedgers(path string, bySource map[string][]built) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return cmp.Or(err, guard.ErrNotGuarded)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	ledgers, err := guard.ReadLedgers(file)
	own := map[string][]built{}
	for _, ledger := range ledgers {
		own[ledger.Source] = append(own[ledger.Source], built{ledger, info.ModTime()})
	}
	for source, builds := range own {
		if old := bySource[source]; old == nil || old[0].time.Before(info.ModTime()) {
			bySource[source] = builds
		}
	}
	return err
}

// Explained is a site, with its counts if there is a profile.
type Explained struct {
	*guard.Site
	Reached *int64 `json:"asan_checks,omitempty"`
	Checked *int64 `json:"checks,omitempty"`
}

// At returns the sites on a line of a file, which is named by its path from dir or by the end of its path.
func (g Guarded) At(dir, file string, line int) (sites []Explained, err error) {
	files := newSources(nil)
	whole := file
	if !filepath.IsAbs(file) {
		whole = filepath.Join(dir, file)
	}
	_, absent := os.Stat(whole)
	names := func(path string) bool {
		if files.realPath(path) == files.realPath(whole) {
			return true
		}
		if !strings.HasSuffix(path, "/"+filepath.Clean(file)) {
			return false
		}
		_, moved := os.Stat(path) // as by -ffile-prefix-map
		return absent != nil || moved != nil
	}
	isBuilt, lacksLines := false, false
	for _, ledger := range g.Ledgers {
		counts := g.Profile.Of(ledger)
		if names(ledger.Source) {
			isBuilt = true
			lacksLines = lacksLines || len(ledger.Sites) > 0 && !slices.ContainsFunc(ledger.Sites, func(s *guard.Site) bool { return s.Line != 0 })
		}
		for i, s := range ledger.Sites {
			if s.File == "" || !names(s.File) {
				continue
			}
			if isBuilt = true; s.Line == line {
				if sites = append(sites, Explained{Site: s}); counts != nil {
					sites[len(sites)-1].Reached, sites[len(sites)-1].Checked = &counts.Reached[i], &counts.Checked[i]
				}
			}
		}
	}
	if !isBuilt {
		return nil, fmt.Errorf("no guarded code comes from %s\n  Check its name, or name the program that it is built into", file)
	}
	if sites == nil && lacksLines {
		return nil, fmt.Errorf("the checks of %s have no lines\n  Build it without -g0", file)
	}
	slices.SortStableFunc(sites, func(a, b Explained) int { return a.Compare(b.Location) })
	return sites, nil
}
