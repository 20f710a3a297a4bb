// Command memward-fleet scans and fuzzes on many machines.
package main

import (
	"os"

	"github.com/memward/memward/internal/cli/fleetcli"
)

func main() { os.Exit(fleetcli.Main()) }
