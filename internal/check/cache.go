package check

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"sync"
	"time"

	"github.com/memward/memward/internal/workspace"
)

// inputCache keeps what was derived from files for as long as their content stays the same.
// An entry is a line of JSON that maps each file to its hash, then the data.
type inputCache struct {
	workspace *workspace.Workspace
	// started is a time before any file was read.
	started time.Time
	// hashes maps paths to hashes, since most units read the same headers.
	hashes sync.Map
}

const inputCacheFormat = "inputs 1"

// key includes the main file's content, so that going back to a branch finds its entries.
func (c *inputCache) key(source string, recipe ...string) workspace.Key {
	return workspace.KeyOf(append([]string{inputCacheFormat, c.hash(source)}, recipe...)...)
}

func (c *inputCache) get(ctx context.Context, key workspace.Key) ([]byte, bool) {
	entry, found := c.workspace.Get(ctx, key)
	header, data, _ := bytes.Cut(entry, []byte("\n"))
	var inputs map[string]string
	if !found || json.Unmarshal(header, &inputs) != nil {
		return nil, false
	}
	for path, hash := range inputs {
		if c.hash(path) != hash {
			return nil, false
		}
	}
	return data, true
}

func (c *inputCache) put(ctx context.Context, key workspace.Key, paths []string, data []byte) error {
	inputs := map[string]string{}
	for _, path := range paths {
		inputs[path] = c.hash(path)
		if inputs[path] == "" || c.editedMeanwhile(path) {
			return nil
		}
	}
	header, err := json.Marshal(inputs)
	if err != nil {
		return err
	}
	return c.workspace.Put(ctx, key, append(append(header, '\n'), data...))
}

// editedMeanwhile reports whether the content that was hashed may not be the one that was used.
func (c *inputCache) editedMeanwhile(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.ModTime().After(c.started) && info.ModTime().Before(time.Now())
}

// hash is empty for a file that cannot be read.
func (c *inputCache) hash(path string) string {
	if known, ok := c.hashes.Load(path); ok {
		return known.(string)
	}
	content, err := readRegular(path)
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(content)
	hash := hex.EncodeToString(sum[:])
	c.hashes.Store(path, hash)
	return hash
}
