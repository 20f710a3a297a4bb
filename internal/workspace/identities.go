package workspace

import (
	"context"
	"database/sql"
	"errors"

	"github.com/memward/memward/internal/finding"
)

const mostIdentities = 100_000

// Identify hands assign the remembered identities that have one of the fingerprints, and
// remembers those it returns. It is one transaction, so two commands never give out one id.
func (w *Workspace) Identify(ctx context.Context, fingerprints []string, assign func(known []finding.Identity) []finding.Identity) error {
	return w.explain(w.write(ctx, func(tx *sql.Tx) error {
		var known []finding.Identity
		for _, fingerprint := range fingerprints {
			some, err := identities(ctx, tx, fingerprint)
			if err != nil {
				return err
			}
			known = append(known, some...)
		}
		for _, i := range assign(known) {
			_, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO identities (id, fingerprint, file, context) VALUES (?, ?, ?, ?)",
				i.ID, i.Fingerprint, i.File, i.Context)
			if err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, "DELETE FROM identities WHERE age <= (SELECT max(age) FROM identities) - ?", mostIdentities)
		return err
	}))
}

func identities(ctx context.Context, tx *sql.Tx, fingerprint string) ([]finding.Identity, error) {
	rows, err := tx.QueryContext(ctx, "SELECT id, file, context FROM identities WHERE fingerprint = ? ORDER BY age", fingerprint)
	if err != nil {
		return nil, err
	}
	var known []finding.Identity
	for err == nil && rows.Next() {
		identity := finding.Identity{Fingerprint: fingerprint}
		err = rows.Scan(&identity.ID, &identity.File, &identity.Context)
		known = append(known, identity)
	}
	return known, errors.Join(err, rows.Err(), rows.Close())
}
