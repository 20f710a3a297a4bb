package workspace

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"syscall"
)

// migrations lists the steps from an empty database to today's; the schema's version is
// the number applied. Add steps at the end, and never edit one that was released.
func migrations() []string {
	return []string{`
		CREATE TABLE cache (
			key  BLOB PRIMARY KEY,
			hash TEXT NOT NULL,
			size INTEGER NOT NULL,
			used INTEGER NOT NULL
		) WITHOUT ROWID;
		CREATE INDEX cache_by_use ON cache (used);
		CREATE INDEX cache_by_hash ON cache (hash);

		CREATE TABLE cache_size (total INTEGER NOT NULL);
		INSERT INTO cache_size VALUES (0);
		CREATE TRIGGER cache_grows AFTER INSERT ON cache
			BEGIN UPDATE cache_size SET total = total + new.size; END;
		CREATE TRIGGER cache_shrinks AFTER DELETE ON cache
			BEGIN UPDATE cache_size SET total = total - old.size; END;

		CREATE TABLE records (name TEXT PRIMARY KEY, value BLOB NOT NULL);

		CREATE TABLE identities (
			age         INTEGER PRIMARY KEY AUTOINCREMENT,
			id          TEXT NOT NULL UNIQUE,
			fingerprint TEXT NOT NULL,
			file        TEXT NOT NULL,
			context     TEXT NOT NULL
		);
		CREATE INDEX identities_by_fingerprint ON identities (fingerprint);`, `
		CREATE TABLE knowledge (
			number  INTEGER PRIMARY KEY AUTOINCREMENT,
			id      TEXT NOT NULL UNIQUE,
			origin  TEXT NOT NULL,
			summary BLOB NOT NULL,
			terms   TEXT NOT NULL,
			body    BLOB NOT NULL
		);
		CREATE INDEX knowledge_by_origin ON knowledge (origin);
		CREATE VIRTUAL TABLE knowledge_index USING fts5 (terms, content = knowledge, content_rowid = number, detail = none, columnsize = 0, tokenize = ascii);
		CREATE TABLE knowledge_terms (term TEXT PRIMARY KEY, records INTEGER NOT NULL) WITHOUT ROWID;
		CREATE TABLE knowledge_origins (name TEXT PRIMARY KEY, mark TEXT NOT NULL) WITHOUT ROWID;
		CREATE TABLE knowledge_forgotten (id TEXT PRIMARY KEY) WITHOUT ROWID;`,
	}
}

func (w *Workspace) migrate(ctx context.Context, steps []string) error {
	// SQLite's busy time-out does not cover the switch to WAL, so commands take turns here.
	turn, err := os.Open(w.dir)
	if err != nil {
		return w.explain(err)
	}
	if err := syscall.Flock(int(turn.Fd()), syscall.LOCK_EX); err != nil {
		return w.explain(errors.Join(err, turn.Close()))
	}
	return errors.Join(w.upgrade(ctx, steps), turn.Close())
}

func (w *Workspace) upgrade(ctx context.Context, steps []string) error {
	var version int
	if err := w.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return w.explain(err)
	}
	if version == len(steps) {
		return nil
	}
	if version > len(steps) || version < 0 {
		return fmt.Errorf("the workspace %s is from a newer memward (version %d; this one reads %d)\n"+
			"  Upgrade memward, or choose another directory with --workspace", w.dir, version, len(steps))
	}
	if _, err := w.db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return w.explain(err)
	}
	return w.explain(w.write(ctx, func(tx *sql.Tx) error {
		for _, step := range steps[version:] {
			if _, err := tx.ExecContext(ctx, step); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, fmt.Sprintf("PRAGMA user_version = %d", len(steps)))
		return err
	}))
}
