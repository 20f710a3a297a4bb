// Package workspace stores a project's state: one SQLite database, and files named by
// the hash of their content. Any number of commands may use a workspace at once.
package workspace

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	_ "modernc.org/sqlite" // the database driver

	"github.com/memward/memward/internal/atomicfile"
)

const databaseName = "memward.db"

// Workspace is an open workspace. Its methods may be called from any goroutine.
type Workspace struct {
	dir        string
	db         *sql.DB
	cacheBytes int64

	mutex sync.Mutex
	// hits are the keys that were read. Close records them all in one write.
	hits []Key
}

// Exists reports whether dir holds a workspace.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, databaseName))
	return err == nil
}

// Open opens the workspace in dir, creating it if need be. Close trims its cache to cacheBytes.
func Open(ctx context.Context, dir string, cacheBytes int64) (*Workspace, error) {
	if err := create(dir); err != nil {
		return nil, fmt.Errorf("cannot create the workspace: %w\n  Choose a writable directory with --workspace or MEMWARD_WORKSPACE", err)
	}
	db, err := connect(dir, "_txlock=immediate&_pragma=synchronous(normal)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	w := &Workspace{dir: dir, db: db, cacheBytes: cacheBytes}
	if err := w.migrate(ctx, migrations()); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return w, nil
}

func connect(dir, options string) (*sql.DB, error) {
	address := url.URL{Scheme: "file", Path: filepath.Join(dir, databaseName), RawQuery: "_pragma=busy_timeout(30000)&" + options}
	return sql.Open("sqlite", address.String())
}

func create(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	ignore := filepath.Join(dir, ".gitignore")
	if _, err := os.Lstat(ignore); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Not "*": --workspace may name a directory that holds the user's own files.
	return atomicfile.Write(ignore, []byte("/.gitignore\n/"+databaseName+"*\n/"+blobsName+"/\n"))
}

// Close trims the cache and releases the database.
func (w *Workspace) Close(ctx context.Context) error {
	return errors.Join(w.explain(w.trim(ctx)), w.db.Close())
}

// write runs change in one transaction.
func (w *Workspace) write(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := w.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // the first error is the one to tell
		return err
	}
	return tx.Commit()
}

func (w *Workspace) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot use the workspace %s: %w\n"+
		"  Check that it is writable and the disk has room. If it is damaged, delete it: the next scan makes a new one", w.dir, err)
}

// MakePrivate leaves the database readable by its owner alone. SQLite gives the files that it adds the same mode.
func (w *Workspace) MakePrivate() error {
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if err := os.Chmod(filepath.Join(w.dir, databaseName+suffix), 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return w.explain(err)
		}
	}
	return nil
}

// Folder makes one of the folders of the workspace in dir, which git ignores, and gives its path. It refuses one that
// is the user's, as it may be under --workspace, and a link, which may have come with the project.
func Folder(dir, name string) (string, error) {
	const mark = "# This folder is memward's.\n*\n"
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(path, 0o777); err != nil {
		return "", (&Workspace{dir: dir}).explain(err)
	}
	entries, _ := os.ReadDir(path) // what cannot be read cannot be written either
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), temporaryPrefix) })
	ignored, _ := os.ReadFile(filepath.Join(path, ".gitignore")) // a new folder has none
	switch info, err := os.Lstat(path); {
	case err != nil || !info.IsDir() || string(ignored) != mark && len(entries) > 0:
		return "", fmt.Errorf("%s is a link, or has files that are not memward's\n  Move it away, or choose another --workspace", path)
	case len(entries) > 0:
		return path, nil
	}
	return path, (&Workspace{dir: dir}).explain(atomicfile.Write(filepath.Join(path, ".gitignore"), []byte(mark)))
}

// temporaryPrefix starts the name of a file that another command is still writing.
const temporaryPrefix = ".memward-"

// CacheFolder holds the files of the cache of the workspace in dir.
func CacheFolder(dir string) string { return filepath.Join(dir, blobsName) }
