package watch

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyTheOldestOwnFilesAreRemoved(t *testing.T) {
	dir := t.TempDir()
	names := []string{"heap-notes.pb.gz"}
	for i := range uint64(200) {
		names = append(names, profileName(i), snapshotName(i, 7))
	}
	for i, name := range names {
		path, when := filepath.Join(dir, name), time.Unix(int64(1e9+i), 0)
		if os.WriteFile(path, nil, 0o600) != nil || os.Chtimes(path, when, when) != nil {
			t.Fatal("cannot write", path)
		}
	}
	if err := makeRoom(dir); err != nil {
		t.Fatal(err)
	}
	for i, name := range names {
		_, err := os.Stat(filepath.Join(dir, name))
		if isKept := i == 0 || i >= len(names)-(mostFiles-2); isKept != (err == nil) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
