package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fleet/job"
	"github.com/memward/memward/internal/fleet/store"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/diagnose"
)

// each does some work on the numbers below n, several at a time.
func each(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(store.Parallel)
	for i := range n {
		group.Go(func() error { return work(ctx, i) })
	}
	return group.Wait()
}

// putInputs stores the files whose hashes are not known, and gives the hashes of all.
func putInputs(ctx context.Context, s *store.Store, prefix string, paths []string, known map[string]bool) ([]string, error) {
	hashes := make([]string, len(paths))
	return hashes, each(ctx, len(paths), func(ctx context.Context, i int) error {
		data, err := os.ReadFile(paths[i])
		if hashes[i] = store.Hash(data); err == nil && !known[hashes[i]] {
			_, err = s.Put(ctx, prefix, data)
		}
		return err
	})
}

func summariesOf(ctx context.Context, s *store.Store, id string, lost func(error)) ([][]byte, error) {
	keys, err := s.List(ctx, job.Summaries(id))
	archives := make([][]byte, len(keys))
	return archives, cmp.Or(err, s.GetAll(ctx, keys, lost, into(archives)))
}

// crashes are those of one target in one job.
type crashes struct {
	store  *store.Store
	prefix string
}

// storedBug has the keys of one bug's files. All but found may be empty.
type storedBug struct {
	name, found, triaged, earlier string
	isProved                      bool
}

// nameOf is the same on every worker for what is one bug there.
func nameOf(fault diagnose.Fault) string {
	f := fault.Finding()
	freed, _ := crash.FreedAt(f)
	if f.Kind.SpansFunction() {
		f.Location.Line = 0
	}
	return fmt.Sprint(f.Kind, ".", finding.Digest(fmt.Sprint(f.Location.File, f.Location.Function, f.Location.Line, f.Location.Offset, freed.File, freed.Line)))
}

func (b storedBug) kind() finding.Kind {
	kind, _, _ := strings.Cut(b.name, ".")
	if !slices.Contains(finding.Kinds(), finding.Kind(kind)) {
		return finding.RuntimeError
	}
	return finding.Kind(kind)
}

func (c crashes) stage(stage, name string) string { return c.prefix + stage + "/" + name + "-" }

// list gives each bug once, though two workers may have stored it at the same moment.
func (c crashes) list(ctx context.Context) (bugs []storedBug, err error) {
	keys, err := c.store.List(ctx, c.prefix)
	first := func(prefix string) string {
		if at, _ := slices.BinarySearch(keys, prefix); at < len(keys) && strings.HasPrefix(keys[at], prefix) {
			return keys[at]
		}
		return ""
	}
	slices.Sort(keys)
	for _, key := range keys {
		prefix, hash := store.Split(key)
		if name := strings.TrimSuffix(path.Base(prefix), "-"); cmp.Or(first(c.stage(job.Found, name)), first(c.stage(job.Seen, name))) == key {
			bugs = append(bugs, storedBug{name, key, first(c.stage(job.Triaged, name)), first(c.stage(job.Earlier, hash)), prefix == c.stage(job.Found, name)})
		}
	}
	return bugs, err
}

func (c crashes) prefixOf(bug fuzz.Bug) string {
	if bug.IsProved {
		return c.stage(job.Found, nameOf(bug.Fault))
	}
	return c.stage(job.Seen, nameOf(bug.Fault))
}

// putNew stores a bug's input, unless some worker has stored one as good.
func (c crashes) putNew(ctx context.Context, bug fuzz.Bug) (isNew bool, err error) {
	prefix := c.prefixOf(bug)
	if known, err := c.store.List(ctx, prefix); known != nil || err != nil {
		return false, err
	}
	saved, err := fuzz.ReadCase(bug.Path)
	if err == nil && saved.Earlier != nil {
		earlier, _ := json.Marshal(saved.Earlier) // it is bytes
		_, err = c.store.Put(ctx, c.stage(job.Earlier, store.Hash(saved.Input)), earlier)
	}
	if err == nil {
		_, err = c.store.Put(ctx, prefix, saved.Input)
	}
	return true, err
}

// get gives the least input that there is of a bug.
func (c crashes) get(ctx context.Context, bug storedBug) (saved diagnose.Case, err error) {
	if saved.Input, err = c.store.Get(ctx, cmp.Or(bug.triaged, bug.found)); store.IsLost(err) && bug.triaged != "" {
		saved.Input, err = c.store.Get(ctx, bug.found)
	}
	if err != nil || bug.earlier == "" {
		return saved, err
	}
	earlier, err := c.store.Get(ctx, bug.earlier)
	if err != nil {
		return saved, err
	}
	return saved, json.Unmarshal(earlier, &saved.Earlier)
}
