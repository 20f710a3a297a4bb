package solver

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/memward/memward/internal/scan/expr"
)

// effort is Z3's resource limit for one query. Unlike a time limit it gives the same answers on every run.
const effort = 400_000

// Z3 is a solver process, started when first needed and again after it dies. It is not safe for concurrent use.
type Z3 struct {
	Path string
	// Queries counts the questions asked.
	Queries int

	process *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Reader
}

// Solver returns the last stage of a chain. The process ends with ctx.
func (z *Z3) Solver(ctx context.Context) Solver {
	return func(tests []*expr.Expr) (Outcome, Model, error) {
		z.Queries++
		outcome, model, err := z.solve(ctx, newScript(tests))
		if err != nil {
			z.Close()
			return Undecided, nil, fmt.Errorf("the solver failed: %w", err)
		}
		return outcome, model, nil
	}
}

func (z *Z3) solve(ctx context.Context, query *script) (Outcome, Model, error) {
	if z.process == nil {
		if err := z.start(ctx); err != nil {
			return Undecided, nil, err
		}
	}
	// The limit is repeatable only from a clean state.
	answer, err := z.ask(fmt.Sprintf("(reset)(set-option :rlimit %d)(set-logic QF_BV)\n%s(check-sat)", effort, &query.text))
	switch {
	case err != nil:
		return Undecided, nil, err
	case answer == "unsat\n":
		return Impossible, nil, nil
	case answer == "unknown\n" || strings.Contains(answer, "resource limit"):
		return Undecided, nil, nil
	case answer != "sat\n":
		return Undecided, nil, fmt.Errorf("z3 answered %q", answer)
	case len(query.symbols) == 0:
		return Possible, Model{}, nil
	}
	var names strings.Builder
	for _, symbol := range query.symbols {
		names.WriteString(" " + query.names[symbol])
	}
	if answer, err = z.ask("(set-option :rlimit 0)(get-value (" + names.String() + "))"); err != nil {
		return Undecided, nil, err
	}
	model, err := parseValues(answer, query.symbols)
	return Possible, model, err
}

func (z *Z3) start(ctx context.Context) error {
	process := exec.CommandContext(ctx, z.Path, "-in")
	input, err := process.StdinPipe()
	if err != nil {
		return err
	}
	output, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	z.process, z.input, z.output = process, input, bufio.NewReader(output)
	return nil
}

// ask sends commands and returns all that they print.
func (z *Z3) ask(commands string) (string, error) {
	if _, err := io.WriteString(z.input, commands+"\n(echo \"done\")\n"); err != nil {
		return "", err
	}
	var answer strings.Builder
	for {
		line, err := z.output.ReadString('\n')
		if err != nil {
			return "", fmt.Errorf("z3 ended without an answer: %w", err)
		}
		if strings.Trim(line, "\"\n") == "done" {
			return answer.String(), nil
		}
		answer.WriteString(line)
	}
}

// Close ends the process, if there is one.
func (z *Z3) Close() {
	if z.process != nil {
		// Its state is of no further interest, however it ends.
		_ = z.process.Process.Kill()
		_ = z.process.Wait()
		z.process = nil
	}
}
