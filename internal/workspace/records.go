package workspace

import (
	"context"
	"database/sql"
	"errors"
)

// SetRecord keeps a value under a name. Unlike the cache's entries, it is never evicted.
func (w *Workspace) SetRecord(ctx context.Context, name string, value []byte) error {
	_, err := w.db.ExecContext(ctx, "INSERT OR REPLACE INTO records VALUES (?, ?)", name, value)
	return w.explain(err)
}

// Record returns the value kept under a name, or nil.
func (w *Workspace) Record(ctx context.Context, name string) ([]byte, error) {
	var value []byte
	err := w.db.QueryRowContext(ctx, "SELECT value FROM records WHERE name = ?", name).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return value, w.explain(err)
}

// PeekRecord is [Peek] for a record.
func PeekRecord(ctx context.Context, dir, name string) []byte {
	return peek(dir, func(w *Workspace) []byte {
		value, _ := w.Record(ctx, name) // what cannot be read is not there
		return value
	})
}
