package check

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/disk"
	"github.com/memward/memward/internal/workspace"
)

// inputCache keeps what was derived from files for as long as their content stays the same.
// An entry has "HASH:PATH" and a zero byte for each file, with no hash if it must not exist, then another zero and the data.
type inputCache struct {
	workspace *workspace.Workspace
	// past, if set, is the state of the files that counts.
	past *past
	// started is a time before any file was read.
	started time.Time
	// hashes maps paths to hashes, since most units read the same headers.
	hashes sync.Map
	// absences maps paths to whether nothing is there.
	absences sync.Map
}

const inputCacheFormat = "inputs 2"

// key includes the main file's content, so that going back to a branch finds its entries.
func (c *inputCache) key(source string, recipe ...string) workspace.Key {
	return workspace.KeyOf(append([]string{inputCacheFormat, c.hash(source)}, recipe...)...)
}

// own is where an entry is put. The merge base's are kept apart, so as not to replace the work tree's.
func (c *inputCache) own(key workspace.Key) workspace.Key {
	if c.past != nil {
		return workspace.KeyOf(mergeBase, string(key[:]))
	}
	return key
}

func (c *inputCache) get(ctx context.Context, key workspace.Key) ([]byte, bool) {
	data, found := c.valid(ctx, key)
	if !found && c.past != nil {
		return c.valid(ctx, c.own(key))
	}
	return data, found
}

func (c *inputCache) valid(ctx context.Context, key workspace.Key) ([]byte, bool) {
	entry, found := c.workspace.Get(ctx, key)
	header, data, whole := bytes.Cut(entry, []byte{0, 0})
	if !found || !whole {
		return nil, false
	}
	for input := range strings.SplitSeq(string(header), "\x00") {
		hash, path, _ := strings.Cut(input, ":")
		if hash == "" && !c.absent(path) || hash != "" && c.hash(path) != hash {
			return nil, false
		}
	}
	return data, true
}

func (c *inputCache) put(ctx context.Context, key workspace.Key, files build.Inputs, data []byte) error {
	inputs := map[string]string{}
	for _, path := range files.Read {
		inputs[path] = c.hash(path)
		if inputs[path] == "" || c.editedMeanwhile(path) {
			return nil
		}
	}
	for _, path := range files.Rivals {
		if !c.absent(path) {
			if inputs[path] == "" && c.editedMeanwhile(path) {
				return nil
			}
			continue
		}
		// One missing directory stands for all within it.
		for c.absent(filepath.Dir(path)) {
			path = filepath.Dir(path)
		}
		inputs[path] = ""
	}
	var header []string
	for _, path := range slices.Sorted(maps.Keys(inputs)) {
		header = append(header, inputs[path]+":"+path)
	}
	return c.workspace.Put(ctx, c.own(key), slices.Concat([]byte(strings.Join(header, "\x00")), []byte{0, 0}, data))
}

// editedMeanwhile reports whether the content that was hashed may not be the one that was used.
func (c *inputCache) editedMeanwhile(path string) bool {
	if c.past.source(path) != path {
		return false
	}
	info, err := os.Stat(path)
	return err != nil || info.ModTime().After(c.started) && info.ModTime().Before(time.Now())
}

func (c *inputCache) absent(path string) bool {
	if known, ok := c.absences.Load(path); ok {
		return known.(bool)
	}
	_, err := os.Stat(path)
	absent := err != nil && !c.past.had(path)
	c.absences.Store(path, absent)
	return absent
}

// paths lists the files that have been hashed.
func (c *inputCache) paths() (paths []string) {
	for path := range c.hashes.Range {
		paths = append(paths, path.(string))
	}
	return paths
}

// hash is empty for a file that cannot be read.
func (c *inputCache) hash(path string) string {
	if known, ok := c.hashes.Load(path); ok {
		return known.(string)
	}
	content, err := disk.ReadRegular(c.past.source(path))
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(content)
	hash := hex.EncodeToString(sum[:])
	c.hashes.Store(path, hash)
	return hash
}
