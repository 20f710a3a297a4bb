// Command mutate plants bugs in real programs, and scores analysers on those that ASan confirms.
package main

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/finding"
)

func main() { console.Main(mutate) }

func mutate(ctx context.Context, args []string, scratch string, out io.Writer) error {
	commands := map[string]console.Command{"plant": plant, "score": score}
	if len(args) == 0 || commands[args[0]] == nil {
		return errors.New("usage: mutate plant|score [OPTIONS] FOLDER MUTANTS")
	}
	return commands[args[0]](ctx, args[1:], scratch, out)
}

// openCopy keeps mutants out of the folder, even if the command is killed.
func openCopy(ctx context.Context, folder, name, scratch string) (*programs.Tree, error) {
	tree, err := programs.Open(ctx, folder, name)
	if err != nil {
		return nil, err
	}
	return tree.Copy(filepath.Join(scratch, name))
}

// firstNew finds a warning of a family whose key no earlier warning of that family had.
func firstNew(before, after []tool.Warning, family finding.Kind, key func(tool.Warning) string) (tool.Warning, bool) {
	for _, w := range after {
		isSame := func(old tool.Warning) bool { return tool.Family(old.Kind) == family && key(old) == key(w) }
		if tool.Family(w.Kind) == family && !slices.ContainsFunc(before, isSame) {
			return w, true
		}
	}
	return tool.Warning{}, false
}
