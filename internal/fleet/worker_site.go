package fleet

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/memward/memward/internal/fleet/job"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/direct"
)

// site is a target on a worker's disk.
type site struct {
	id, dir string
	job.Target
	// installed gives the error of fetching its files, which is done once.
	installed func() error

	// The rest is for rounds. known has the hashes of the inputs that it has run or stored, and sent the names of its
	// own inputs and crashes that are in the bucket.
	known, sent map[string]bool
	heading     *direct.Map
}

// sites has the latest last. It is safe for concurrent use.
type sites struct {
	mutex sync.Mutex
	all   []*site
}

const mostSites = 32

func (w *Worker) siteOf(ctx context.Context, t task) (*site, error) {
	if t.Target < 0 || t.Target >= len(t.spec.Targets) {
		return nil, hopeless(errors.New("the job has no such target"))
	}
	s, err := w.sites.take(t.id, t.spec.Targets[t.Target], w.dir, func(s *site) error { return w.install(ctx, s) })
	if err == nil {
		if err = s.installed(); err != nil {
			w.sites.drop(s)
		}
	}
	return s, err
}

func (all *sites) take(id string, target job.Target, parent string, install func(*site) error) (s *site, err error) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if at := slices.IndexFunc(all.all, func(s *site) bool { return s.id == id && s.Name == target.Name }); at >= 0 {
		s = all.all[at]
		all.all = slices.Delete(all.all, at, at+1)
	} else {
		s = &site{id: id, Target: target, known: map[string]bool{}, sent: map[string]bool{}}
		s.installed = sync.OnceValue(func() error { return install(s) })
		if s.dir, err = os.MkdirTemp(parent, ""); err != nil {
			return nil, err
		}
	}
	if all.all = append(all.all, s); len(all.all) > mostSites && all.all[0].id != id {
		os.RemoveAll(all.all[0].dir)
		all.all = all.all[1:]
	}
	return s, nil
}

func (all *sites) drop(s *site) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	all.all = slices.DeleteFunc(all.all, func(other *site) bool { return other == s })
	os.RemoveAll(s.dir)
}

func (s *site) inTree(path string) string { return filepath.Join(s.dir, "tree", path) }

func (w *Worker) install(ctx context.Context, s *site) error {
	var keys []string
	for _, file := range s.Files {
		keys = append(keys, file.Key)
	}
	return errors.Join(os.MkdirAll(s.inTree(s.Dir), 0o777), w.fetch(ctx, keys, func(i int, data []byte) error {
		path := s.inTree(s.Files[i].Path)
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o777))
	}))
}

// program is the target as this machine runs it.
func (s *site) program(threads int, warn func(string)) fuzz.Target {
	t := fuzz.Target{Dir: s.inTree(s.Dir), Timeout: s.Timeout, MemoryLimit: s.MemoryLimit, MaxLen: s.MaxLen, Threads: threads, Warn: warn}
	if s.Libraries != nil {
		var dirs []string
		for _, dir := range s.Libraries {
			dirs = append(dirs, s.inTree(dir))
		}
		t.Args = []string{"env", "LD_LIBRARY_PATH=" + strings.Join(dirs, ":")}
	}
	for _, arg := range s.Args {
		t.Args = append(t.Args, strings.ReplaceAll(arg, job.Tree, s.inTree("")))
	}
	return t
}
