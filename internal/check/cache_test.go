package check

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/workspace"
)

func TestFileEditedDuringAScanIsNotCached(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	w, err := workspace.Open(ctx, dir, 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close(ctx)
	header := filepath.Join(dir, "a.h")
	if err := os.WriteFile(header, []byte("int a;"), 0o644); err != nil {
		t.Fatal(err)
	}
	for name, started := range map[string]time.Time{"before": time.Now(), "during": time.Now().Add(-time.Hour)} {
		cache := &inputCache{workspace: w, started: started}
		key := cache.key(header, name)
		if err := cache.put(ctx, key, build.Inputs{Read: []string{header}}, []byte("module")); err != nil {
			t.Fatal(err)
		}
		if _, cached := cache.get(ctx, key); cached != (name == "before") {
			t.Errorf("edited %s the scan: cached = %v", name, cached)
		}
	}
}

func TestFailedTrimIsOnlyAWarning(t *testing.T) {
	var warnings []string
	warn := func(message string) { warnings = append(warnings, message) }
	err := withWorkspace(t.Context(), &settings.Settings{Workspace: t.TempDir()}, warn, func(w *workspace.Workspace) error {
		return w.Close(t.Context())
	})
	if err != nil || len(warnings) != 1 {
		t.Errorf("got %v and the warnings %q", err, warnings)
	}
}
