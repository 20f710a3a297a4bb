package workspace

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
)

// Known is a record of the knowledge base. It is found by its Terms. Summary is what ranking needs, and Body the rest.
type Known struct {
	// Number rises with each record that is added.
	Number        int64
	ID, Origin    string
	Terms         []string
	Summary, Body []byte
}

// Origin is what has been read from a repository, a file or a page.
type Origin struct {
	// Mark tells whether it has changed since.
	Name, Mark string
	// Replaces says that its earlier records go.
	Replaces bool
	Records  []Known
}

// token keeps any text from being read as a query.
func token(term string) string {
	digest := fnv.New64a()
	digest.Write([]byte(term))
	return "t" + strconv.FormatUint(digest.Sum64()>>16, 36)
}

func asList[T any](items []T) string {
	list, _ := json.Marshal(items) // they are numbers or strings
	return string(list)
}

// Learn adds records, but none that is there or has been forgotten. It gives how many.
func (w *Workspace) Learn(ctx context.Context, origins ...Origin) (added int, err error) {
	err = w.write(ctx, func(tx *sql.Tx) error {
		counts := map[string]int{}
		for _, o := range origins {
			if o.Replaces {
				if _, err := removeKnown(ctx, tx, "origin = ?", o.Name); err != nil {
					return err
				}
			}
			for _, k := range o.Records {
				isNew, err := addKnown(ctx, tx, k, o.Name, counts)
				if err != nil {
					return err
				} else if isNew {
					added++
				}
			}
			if _, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO knowledge_origins VALUES (?, ?)", o.Name, o.Mark); err != nil {
				return err
			}
		}
		return recount(ctx, tx, counts)
	})
	return added, w.explain(err)
}

func addKnown(ctx context.Context, tx *sql.Tx, k Known, origin string, counts map[string]int) (isNew bool, err error) {
	tokens := make([]string, len(k.Terms))
	for i, term := range k.Terms {
		tokens[i] = token(term)
	}
	terms := strings.Join(tokens, " ")
	err = tx.QueryRowContext(ctx, `INSERT OR IGNORE INTO knowledge (id, origin, summary, terms, body)
		SELECT ?1, ?2, ?3, ?4, ?5 WHERE ?1 NOT IN knowledge_forgotten RETURNING number`, k.ID, origin, k.Summary, terms, k.Body).Scan(&k.Number)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	for _, t := range tokens {
		counts[t]++
	}
	_, err = tx.ExecContext(ctx, "INSERT INTO knowledge_index (rowid, terms) VALUES (?, ?)", k.Number, terms)
	return true, err
}

func recount(ctx context.Context, tx *sql.Tx, changes map[string]int) error {
	object, _ := json.Marshal(changes) // they are numbers
	_, err := tx.ExecContext(ctx, `INSERT INTO knowledge_terms SELECT key, value FROM json_each(?) WHERE true
		ON CONFLICT DO UPDATE SET records = records + excluded.records`, string(object))
	return err
}

func removeKnown(ctx context.Context, tx *sql.Tx, condition string, argument any) (ids []string, err error) {
	if _, err := tx.ExecContext(ctx, "INSERT INTO knowledge_index (knowledge_index, rowid, terms) SELECT 'delete', number, terms FROM knowledge WHERE "+condition, argument); err != nil {
		return nil, err
	}
	counts := map[string]int{}
	var id, terms string
	err = eachRow(ctx, tx, "DELETE FROM knowledge WHERE "+condition+" RETURNING id, terms", []any{argument}, []any{&id, &terms}, func() {
		ids = append(ids, id)
		for t := range strings.FieldsSeq(terms) {
			counts[t]--
		}
	})
	if err != nil || ids == nil {
		return nil, err
	}
	return ids, recount(ctx, tx, counts)
}

type querier interface {
	QueryContext(ctx context.Context, query string, arguments ...any) (*sql.Rows, error)
}

func eachRow(ctx context.Context, db querier, query string, arguments, into []any, visit func()) error {
	rows, err := db.QueryContext(ctx, query, arguments...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(into...); err == nil {
			visit()
		}
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// Forget removes a record, and keeps it from being learned again.
func (w *Workspace) Forget(ctx context.Context, id string) error {
	return w.erase(ctx, func(tx *sql.Tx) error {
		if _, err := removeKnown(ctx, tx, "id = ?", id); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "INSERT OR IGNORE INTO knowledge_forgotten VALUES (?)", id)
		return err
	})
}

// ForgetOrigin removes the records of an origin and of those under it, which may be learned again. It gives how many.
func (w *Workspace) ForgetOrigin(ctx context.Context, name string) (count int, err error) {
	const under = "(%[1]s = ?1 OR %[1]s > ?1 || '/' AND %[1]s < ?1 || '0' OR %[1]s = ?1 || '/')"
	err = w.erase(ctx, func(tx *sql.Tx) error {
		ids, err := removeKnown(ctx, tx, fmt.Sprintf(under, "origin"), name)
		if count = len(ids); err == nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM knowledge_origins WHERE "+fmt.Sprintf(under, "name"), name)
		}
		// Another origin may have had some of the same records, and has to be read again to give them.
		if count > 0 && err == nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM knowledge_origins WHERE name NOT IN (SELECT origin FROM knowledge)")
		}
		return err
	})
	return count, err
}

// erase overwrites what is deleted, since it may be someone's data.
func (w *Workspace) erase(ctx context.Context, change func(*sql.Tx) error) error {
	_, err := w.db.ExecContext(ctx, "PRAGMA secure_delete = ON")
	if err == nil {
		err = w.write(ctx, change)
	}
	return w.explain(err)
}

// Marks gives that of each origin.
func (w *Workspace) Marks(ctx context.Context) (map[string]string, error) {
	var name, mark string
	marks := map[string]string{}
	return marks, w.explain(eachRow(ctx, w.db, "SELECT name, mark FROM knowledge_origins", nil, []any{&name, &mark}, func() { marks[name] = mark }))
}

// Frequencies counts the records that have each term.
func (w *Workspace) Frequencies(ctx context.Context, terms []string) (map[string]int, error) {
	tokens, counts := make([]string, len(terms)), map[string]int{}
	for i, term := range terms {
		tokens[i] = token(term)
	}
	var at, count int
	return counts, w.explain(eachRow(ctx, w.db, "SELECT j.key, records FROM json_each(?) j CROSS JOIN knowledge_terms ON term = j.value", []any{asList(tokens)}, []any{&at, &count},
		func() { counts[terms[at]] = count }))
}

// Having visits the numbers of the latest records with each term, up to so many.
func (w *Workspace) Having(ctx context.Context, terms []string, most int, visit func(term string, number int64)) error {
	tokens := make([]string, len(terms))
	for i, term := range terms {
		tokens[i] = token(term)
	}
	var at int
	var numbers string
	return w.explain(eachRow(ctx, w.db, `SELECT j.key, (SELECT coalesce(group_concat(rowid, ' '), '') FROM
		(SELECT rowid FROM knowledge_index WHERE knowledge_index MATCH j.value ORDER BY rowid DESC LIMIT ?2)) FROM json_each(?1) j`, []any{asList(tokens), most}, []any{&at, &numbers}, func() {
		for digits := range strings.FieldsSeq(numbers) {
			number, _ := strconv.ParseInt(digits, 10, 64) // they are digits
			visit(terms[at], number)
		}
	}))
}

// Recall gives records by their numbers, in no order and without their terms.
func (w *Workspace) Recall(ctx context.Context, numbers []int64, withBody bool) ([]Known, error) {
	return w.known(ctx, withBody, "number IN (SELECT value FROM json_each(?))", asList(numbers))
}

// KnownAs gives the records whose ids start so, the oldest first.
func (w *Workspace) KnownAs(ctx context.Context, prefix string) ([]Known, error) {
	return w.known(ctx, false, "id >= ?1 AND id < ?1 || 'z' ORDER BY number", prefix)
}

func (w *Workspace) known(ctx context.Context, withBody bool, condition string, argument any) (all []Known, err error) {
	var k Known
	body := map[bool]string{true: "body", false: "NULL"}[withBody]
	err = eachRow(ctx, w.db, "SELECT number, id, origin, summary, "+body+" FROM knowledge WHERE "+condition, []any{argument}, []any{&k.Number, &k.ID, &k.Origin, &k.Summary, &k.Body},
		func() { all = append(all, k) })
	return all, w.explain(err)
}
