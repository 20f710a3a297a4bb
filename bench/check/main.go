// Command check measures memward check: on planted bugs beside AFL++, and on idioms with no harness.
package main

import (
	"context"
	"errors"
	"io"

	"github.com/memward/memward/bench/console"
)

func main() { console.Main(run) }

func run(ctx context.Context, args []string, scratch string, out io.Writer) error {
	commands := map[string]console.Command{"prepare": prepare, "race": race, "table": table, "idioms": idioms}
	if len(args) == 0 || commands[args[0]] == nil {
		return errors.New("usage: check prepare|race|table [OPTIONS] FOLDER, or check idioms [OPTIONS]")
	}
	return commands[args[0]](ctx, args[1:], scratch, out)
}
