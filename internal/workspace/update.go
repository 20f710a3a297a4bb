package workspace

import (
	"context"
	"database/sql"
	"errors"
)

// UpdateRecord replaces the value under a name, nil if there is none, with what change makes of it.
// It is one transaction, so concurrent commands lose none of each other's changes.
func (w *Workspace) UpdateRecord(ctx context.Context, name string, change func(old []byte) ([]byte, error)) error {
	return w.explain(w.write(ctx, func(tx *sql.Tx) error {
		var value []byte
		err := tx.QueryRowContext(ctx, "SELECT value FROM records WHERE name = ?", name).Scan(&value)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if value, err = change(value); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "INSERT OR REPLACE INTO records VALUES (?, ?)", name, value)
		return err
	}))
}
