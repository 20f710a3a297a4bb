// Command memward-cc is "memward cc" as one word, which some build systems need.
package main

import (
	"os"

	"github.com/memward/memward/internal/cli"
)

func main() { os.Exit(cli.Main()) }
