// Package mirror keeps a copy of a project, in which its own build runs with memward's compiler.
//
// The copy is in the user's cache and not in the workspace, where a build that looks for its sources with find would
// take it for more of them. It lasts from run to run, so that builds stay incremental.
package mirror

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/memward/memward/internal/atomicfile"
	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/disk"
)

const (
	stateVersion = 1
	stateName    = "state.json"
)

// Mirror is a copy that no other command is using.
type Mirror struct {
	Paths
	home  string
	lock  *os.File
	state state
}

// state is what the next run needs. The copy can be made again, so one of another version is thrown away.
type state struct {
	Version   int    `json:"version"`
	Workspace string `json:"workspace"`
	// Flavour stands for all that decides the objects, besides the sources.
	Flavour string `json:"flavour"`
	// Copied has each file as it was when it was copied, by its path from the root.
	Copied map[string]stamp `json:"copied"`
	Built  *build.Record    `json:"built,omitempty"`
}

func parent() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no place for a copy of the project: %w\n  Set XDG_CACHE_HOME to a writable directory", err)
	}
	return filepath.Join(cache, "memward", "copies"), nil
}

// Home is the folder that holds a workspace's copy, if it has one.
func Home(workspace string) (string, error) {
	dir, err := parent()
	return filepath.Join(dir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(workspace)))), err
}

// Open takes the copy of root that belongs to a workspace, until Close.
func Open(root, workspace string) (m *Mirror, err error) {
	m = &Mirror{}
	if m.home, err = Home(workspace); err != nil {
		return nil, err
	}
	if err = os.MkdirAll(m.home, 0o700); err == nil {
		m.home, err = filepath.EvalSymlinks(m.home)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a copy of the project: %w\n  Set XDG_CACHE_HOME to a writable directory", err)
	}
	if m.lock, err = take(m.home); err != nil {
		return nil, err
	}
	m.Paths, m.state = Paths{Root: root, Copy: filepath.Join(m.home, "tree")}, readState(m.home)
	m.state.Workspace = workspace
	return m, nil
}

func take(home string) (*os.File, error) {
	lock, err := os.Open(home)
	if err == nil && errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		lock.Close()
		return nil, errors.New("another memward is using the copy of this project\n  Wait for it, or choose another --workspace")
	}
	return lock, err
}

func readState(home string) (s state) {
	data, _ := os.ReadFile(filepath.Join(home, stateName)) // without it, the copy is made anew
	if json.Unmarshal(data, &s) != nil || s.Version != stateVersion {
		return state{Version: stateVersion}
	}
	return s
}

func (m *Mirror) save() error {
	data, err := json.Marshal(m.state)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(m.home, stateName), data)
}

// Close lets other commands in.
func (m *Mirror) Close() { m.lock.Close() }

// Remove deletes a copy, unless it is in use.
func Remove(home string) error {
	lock, err := take(home)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	return disk.RemoveAll(home)
}

// Orphans lists the copies whose workspaces are gone.
func Orphans() (homes []string) {
	dir, _ := parent()            // then there are none
	entries, _ := os.ReadDir(dir) // likewise
	for _, entry := range entries {
		home := filepath.Join(dir, entry.Name())
		if _, err := os.Stat(readState(home).Workspace); errors.Is(err, fs.ErrNotExist) {
			homes = append(homes, home)
		}
	}
	return homes
}
