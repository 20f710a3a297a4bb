// Command memward finds memory errors in C and C++ programs.
package main

import (
	"os"

	"github.com/memward/memward/internal/cli"
)

func main() { os.Exit(cli.Main()) }
