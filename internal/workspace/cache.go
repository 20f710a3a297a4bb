package workspace

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/memward/memward/internal/atomicfile"
)

const (
	blobsName = "blobs"
	diskBlock = 4096
)

// Key names an entry of the cache.
type Key [sha256.Size]byte

// KeyOf derives a key from everything that an entry depends on, its format's version included.
func KeyOf(parts ...string) Key {
	var text []byte
	for _, part := range parts {
		text = fmt.Appendf(text, "%d:%s", len(part), part)
	}
	return sha256.Sum256(text)
}

// Get returns what was put under key. An entry that is evicted or damaged is a miss.
func (w *Workspace) Get(ctx context.Context, key Key) ([]byte, bool) {
	var hash string
	if err := w.db.QueryRowContext(ctx, "SELECT hash FROM cache WHERE key = ?", key[:]).Scan(&hash); err != nil {
		return nil, false
	}
	path, ok := w.blobPath(hash)
	if !ok {
		return nil, false
	}
	data, err := os.ReadFile(path)
	if err != nil || hashOf(data) != hash {
		return nil, false
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.hits = append(w.hits, key)
	return data, true
}

// Put stores data under key, in place of what was there.
func (w *Workspace) Put(ctx context.Context, key Key, data []byte) error {
	hash := hashOf(data)
	path, _ := w.blobPath(hash)
	size := (len(data)/diskBlock + 1) * diskBlock
	// Files change only inside a transaction, so one command never deletes what another is adding.
	return w.explain(w.write(ctx, func(tx *sql.Tx) error {
		if err := w.evict(ctx, tx, key[:]); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, "INSERT INTO cache VALUES (?, ?, ?, ?)", key[:], hash, size, time.Now().UnixNano()); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		return atomicfile.Write(path, data)
	}))
}

// trim records this command's hits, then evicts the least recently used entries until the rest fit.
func (w *Workspace) trim(ctx context.Context) error {
	return w.write(ctx, func(tx *sql.Tx) error {
		for _, key := range w.hits {
			if _, err := tx.ExecContext(ctx, "UPDATE cache SET used = ? WHERE key = ?", time.Now().UnixNano(), key[:]); err != nil {
				return err
			}
		}
		for {
			var oldest []byte
			err := tx.QueryRowContext(ctx,
				"SELECT key FROM cache WHERE (SELECT total FROM cache_size) > ? ORDER BY used LIMIT 1", w.cacheBytes).Scan(&oldest)
			if errors.Is(err, sql.ErrNoRows) {
				return nil
			}
			if err != nil {
				return err
			}
			if err := w.evict(ctx, tx, oldest); err != nil {
				return err
			}
		}
	})
}

// evict drops an entry, and its file unless another entry has the same content.
func (w *Workspace) evict(ctx context.Context, tx *sql.Tx, key []byte) error {
	var hash string
	err := tx.QueryRowContext(ctx, "DELETE FROM cache WHERE key = ? RETURNING hash", key).Scan(&hash)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	var shared bool
	if err := tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM cache WHERE hash = ?)", hash).Scan(&shared); err != nil {
		return err
	}
	if path, ok := w.blobPath(hash); ok && !shared {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// blobPath refuses what is not a hash: the database may have come with the project.
func (w *Workspace) blobPath(hash string) (string, bool) {
	if sum, err := hex.DecodeString(hash); err != nil || len(sum) != sha256.Size {
		return "", false
	}
	return filepath.Join(w.dir, blobsName, hash[:2], hash[2:]), true
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Peek returns what a workspace has under key, or nil. It neither creates the workspace nor changes it.
func Peek(ctx context.Context, dir string, key Key) []byte {
	return peek(dir, func(w *Workspace) []byte {
		data, _ := w.Get(ctx, key)
		return data
	})
}

func peek(dir string, read func(*Workspace) []byte) []byte {
	if !Exists(dir) {
		return nil
	}
	db, err := connect(dir, "mode=ro")
	if err != nil {
		return nil
	}
	defer db.Close()
	return read(&Workspace{dir: dir, db: db})
}
