// Command cover measures memward cover: what it costs, how exact it is, and what it can patch.
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/tool"
)

//go:embed workloads
var workloads embed.FS

func main() { console.Main(run) }

func run(ctx context.Context, args []string, scratch string, out io.Writer) error {
	commands := map[string]console.Command{"cost": cost, "exact": exact, "survey": survey}
	if len(args) == 0 || commands[args[0]] == nil {
		return errors.New("usage: cover cost|exact|survey [OPTIONS] [FOLDER]")
	}
	return commands[args[0]](ctx, args[1:], scratch, out)
}

// lab is a directory with the workloads, in which $MEMWARD is the program to measure.
type lab struct {
	tool.Shell
	memward string
}

func openLab(flags *flag.FlagSet, args []string, operands int, scratch string) (lab, error) {
	memward := tool.Memward()
	flags.StringVar(&memward.Program, "memward", memward.Program, "the `program` to measure")
	if err := console.Parse(flags, args, operands); err != nil {
		return lab{}, err
	}
	if err := tool.Locate(&memward); err != nil {
		return lab{}, err
	}
	return newLab(memward.Program, scratch)
}

func newLab(memward, dir string) (lab, error) {
	variables := []string{"MEMWARD=" + memward, "MEMWARD_WORKSPACE=" + filepath.Join(dir, "workspace"), "WORKLOADS=" + filepath.Join(dir, "workloads")}
	return lab{tool.Shell{Dir: dir, Env: variables}, memward}, os.CopyFS(dir, workloads)
}

func (l lab) path(parts ...string) string { return filepath.Join(l.Dir, filepath.Join(parts...)) }

// with adds variables.
func (l lab) with(variables ...string) lab {
	l.Env = append(l.Env[:len(l.Env):len(l.Env)], variables...)
	return l
}
