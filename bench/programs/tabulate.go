package programs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/memward/memward/bench/console"
)

// Tabulate opens each program in folder, and prints a table of the rows that measure gives. It goes on after one that fails.
func Tabulate(ctx context.Context, folder string, names []string, out io.Writer, header string, measure func(name string, tree *Tree) (rows string, err error)) error {
	var failures error
	table := header
	for _, name := range names {
		tree, err := Open(ctx, folder, name)
		if err == nil {
			var rows string
			rows, err = measure(name, tree)
			table += rows
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failures = errors.Join(cmp.Or(failures, console.ErrFailed), fmt.Errorf("%s: %w", name, err))
		}
	}
	_, err := io.WriteString(out, console.Table(table))
	return cmp.Or(err, failures)
}
