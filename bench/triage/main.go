// Command triage measures memward triage: on bugs that it plants, on git histories, and on large batches.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/triage/code"
)

func main() { console.Main(run) }

func run(ctx context.Context, args []string, scratch string, out io.Writer) error {
	commands := map[string]console.Command{"plant": plant, "group": group, "read": read, "speed": speed, "explain": explain, "kernel": kernel}
	if len(args) == 0 || commands[args[0]] == nil {
		return errors.New("usage: triage plant|group|read|speed|explain|kernel [OPTIONS] [FOLDER]")
	}
	return commands[args[0]](ctx, args[1:], scratch, out)
}

// lab is memward, with a workspace of its own, and the folder that is the command's operand.
type lab struct {
	tool.Shell
	memward, folder string
	sources         map[string]*code.File
}

func openLab(flags *flag.FlagSet, args []string, operands int, scratch string) (lab, error) {
	memward := tool.Memward()
	flags.StringVar(&memward.Program, "memward", memward.Program, "the `program` to measure")
	if err := console.Parse(flags, args, operands); err != nil {
		return lab{}, err
	}
	folder, err := filepath.Abs(flags.Arg(0))
	err = errors.Join(err, tool.Locate(&memward))
	return lab{tool.Shell{Dir: scratch, Env: []string{"MEMWARD_WORKSPACE=" + filepath.Join(scratch, "workspace")}}, memward.Program, folder, map[string]*code.File{}}, err
}

// triage runs a command of that family, which may have findings.
func (l lab) triage(ctx context.Context, args ...string) (r finding.Report, usage tool.Usage, err error) {
	out, err := l.Execute(ctx, append([]string{l.memward, "triage"}, append(args, "--format", "json")...)...)
	if err == nil && out.ExitCode > 1 {
		err = out.Failure()
	}
	if err == nil {
		err = json.Unmarshal(out.Stdout, &r)
	}
	return r, out.Usage, err
}

// bugs gives those that plant has left in the folder.
func (l lab) bugs() (all []bug, err error) {
	content, err := os.ReadFile(filepath.Join(l.folder, "bugs.json"))
	if err != nil {
		return nil, err
	}
	return all, json.Unmarshal(content, &all)
}

func (l lab) reports(b bug) []string {
	files, _ := filepath.Glob(filepath.Join(l.folder, b.Program, "reports", strconv.Itoa(b.Number), "*.log")) // it is a pattern
	return files
}
