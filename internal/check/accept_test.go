package check

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/memward/memward/internal/baseline"
	"github.com/memward/memward/internal/finding"
)

func TestUpdatePrunesOnlyWhatTheScanCouldHaveFound(t *testing.T) {
	dir := t.TempDir()
	scanned, other, deleted := filepath.Join(dir, "a.c"), filepath.Join(dir, "b.c"), filepath.Join(dir, "c.c")
	for _, path := range []string{scanned, other} {
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	o := outcome{Files: []string{scanned}, Entries: []baseline.Entry{{ID: "still there", File: scanned}, {ID: "new", File: scanned}}}
	o.Report.Stats.SkippedFunctions = []finding.Gap{{Location: finding.Location{File: scanned, Function: "hard"}}}
	o.Report.Stats.CutShortFunctions = []finding.Gap{{Location: finding.Location{File: scanned, Function: "long"}}}

	entries, change := o.update([]baseline.Entry{
		{ID: "still there", File: scanned, Reason: " (noted)"},
		{ID: "fixed", File: scanned},
		{ID: "deleted", File: deleted},
		{ID: "caller deleted", File: scanned, Via: []string{deleted}},
		{ID: "not scanned", File: other},
		{ID: "caller not scanned", File: scanned, Via: []string{other}},
		{ID: "skipped", File: scanned, Function: "hard"},
		{ID: "cut short", File: scanned, Function: "long"},
		{ID: "caller cut short", File: scanned, Function: "leaf", Through: []string{"long"}},
	}, false)

	var got []string
	for _, entry := range entries {
		got = append(got, entry.ID+entry.Reason)
	}
	slices.Sort(got)
	want := []string{"caller cut short", "caller not scanned", "cut short", "new", "not scanned", "skipped", "still there (noted)"}
	if !slices.Equal(got, want) || change != (Change{Total: 7, Added: 1, Pruned: 3}) {
		t.Errorf("kept %q, change %+v", got, change)
	}
}
