// Command guard measures memward cc beside stock AddressSanitizer.
package main

import (
	"context"
	"errors"
	"io"

	"github.com/memward/memward/bench/console"
)

func main() { console.Main(run) }

func run(ctx context.Context, args []string, scratch string, out io.Writer) error {
	commands := map[string]console.Command{
		"cost":    cost,
		"random":  random,
		"cases":   cases,
		"planted": planted,
		"builds":  builds,
	}
	if len(args) == 0 || commands[args[0]] == nil {
		return errors.New("usage: guard cost|builds|planted|cases|random [OPTIONS] OPERANDS")
	}
	return commands[args[0]](ctx, args[1:], scratch, out)
}
