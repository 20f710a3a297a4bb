package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// use runs one command's worth of work.
func use(t *testing.T, dir string, cacheBytes int64, work func(*Workspace)) {
	t.Helper()
	w, err := Open(t.Context(), dir, cacheBytes)
	must(t, err)
	work(w)
	must(t, w.Close(t.Context()))
}

func blobs(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, blobsName, "*", "*"))
	must(t, err)
	return paths
}

func TestCacheEvictsTheLeastRecentlyUsed(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	for _, name := range []string{"a", "b", "a", "c"} {
		use(t, dir, 2*diskBlock, func(w *Workspace) {
			if _, ok := w.Get(ctx, KeyOf(name)); !ok {
				must(t, w.Put(ctx, KeyOf(name), []byte(name)))
			}
		})
	}
	use(t, dir, 2*diskBlock, func(w *Workspace) {
		for name, want := range map[string]string{"a": "a", "b": "", "c": "c"} {
			if got, _ := w.Get(ctx, KeyOf(name)); string(got) != want {
				t.Errorf("Get(%s) = %q, want %q", name, got, want)
			}
		}
	})
	if got := blobs(t, dir); len(got) != 2 {
		t.Errorf("files left: %v", got)
	}
}

func TestReplacingAnEntrySparesSharedContent(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	use(t, dir, 1<<20, func(w *Workspace) {
		must(t, w.Put(ctx, KeyOf("a"), []byte("same")))
		must(t, w.Put(ctx, KeyOf("b"), []byte("same")))
		must(t, w.Put(ctx, KeyOf("a"), []byte("second")))
		must(t, w.Put(ctx, KeyOf("a"), []byte("third")))
		if got, _ := w.Get(ctx, KeyOf("b")); string(got) != "same" || len(blobs(t, dir)) != 2 {
			t.Errorf("b = %q, files %v", got, blobs(t, dir))
		}
	})
}

func TestDamagedBlobIsAMiss(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	use(t, dir, 1<<20, func(w *Workspace) {
		must(t, w.Put(ctx, KeyOf("a"), []byte("whole")))
		must(t, os.WriteFile(blobs(t, dir)[0], []byte("who"), 0o644))
		if got, ok := w.Get(ctx, KeyOf("a")); ok {
			t.Errorf("got %q", got)
		}
	})
}

func TestConcurrentCommandsShareANewWorkspace(t *testing.T) {
	dir, ctx := filepath.Join(t.TempDir(), "odd ?#% name"), t.Context()
	var commands errgroup.Group
	for i := range 8 {
		commands.Go(func() error {
			w, err := Open(ctx, dir, 1<<20)
			if err != nil {
				return err
			}
			if err := w.Put(ctx, KeyOf(fmt.Sprint(i)), []byte{byte(i)}); err != nil {
				return err
			}
			return w.Close(ctx)
		})
	}
	must(t, commands.Wait())
	use(t, dir, 1<<20, func(w *Workspace) {
		for i := range 8 {
			if got, _ := w.Get(ctx, KeyOf(fmt.Sprint(i))); !bytes.Equal(got, []byte{byte(i)}) {
				t.Errorf("entry %d = %v", i, got)
			}
		}
	})
	if !Exists(dir) {
		t.Error("the database is not in the workspace")
	}
}

func TestMigrationKeepsDataAndOlderVersionsRefuse(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	use(t, dir, 1<<20, func(w *Workspace) {
		must(t, w.SetRecord(ctx, "name", []byte("value")))
		must(t, w.migrate(ctx, append(migrations(), "ALTER TABLE cache ADD COLUMN later TEXT")))
		if got, err := w.Record(ctx, "name"); string(got) != "value" {
			t.Errorf("record = %q, %v", got, err)
		}
	})
	if _, err := Open(ctx, dir, 1<<20); err == nil || !strings.Contains(err.Error(), "newer memward") {
		t.Errorf("opening a newer workspace: %v", err)
	}
}

func TestDamagedDatabaseSaysWhatToDo(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, databaseName), bytes.Repeat([]byte("junk"), 500), 0o644))
	if _, err := Open(t.Context(), dir, 1<<20); err == nil || !strings.Contains(err.Error(), "delete it") {
		t.Errorf("got %v", err)
	}
}

func TestFirstSchemaGainsAKnowledgeBase(t *testing.T) {
	dir := t.TempDir()
	db, err := connect(dir, "")
	if err != nil {
		t.Fatal(err)
	}
	old := &Workspace{dir: dir, db: db}
	if err := errors.Join(old.migrate(t.Context(), migrations()[:1]), old.SetRecord(t.Context(), "kept", []byte("yes")), db.Close()); err != nil {
		t.Fatal(err)
	}
	w, err := Open(t.Context(), dir, 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close(t.Context())
	kept, err := w.Record(t.Context(), "kept")
	added, failure := w.Learn(t.Context(), Origin{Name: "a", Records: []Known{{ID: "1", Terms: []string{`" OR *`}, Summary: []byte("{}"), Body: []byte("{}")}}})
	if string(kept) != "yes" || added != 1 || err != nil || failure != nil {
		t.Errorf("%q, %d: %v, %v", kept, added, err, failure)
	}
}
