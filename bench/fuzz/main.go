// Command fuzz measures memward fuzz beside AFL++ and libFuzzer.
package main

import (
	"context"
	"errors"
	"io"

	"github.com/memward/memward/bench/console"
)

func main() { console.Main(run) }

func run(ctx context.Context, args []string, scratch string, out io.Writer) error {
	commands := map[string]console.Command{"prepare": prepare, "edges": edges, "speed": speed, "threads": threads, "binary": binaryOnly}
	if len(args) == 0 || commands[args[0]] == nil {
		return errors.New("usage: fuzz prepare|edges|speed|threads|binary [OPTIONS] FOLDER")
	}
	return commands[args[0]](ctx, args[1:], scratch, out)
}
