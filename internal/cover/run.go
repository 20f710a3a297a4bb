package cover

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/memward/memward/internal/target"
)

//go:generate ../../scripts/preload runtime/dump.so runtime/dump.c
//go:embed runtime/dump.so
var runtimeLibrary []byte

// Runtime gives the path of the library that makes patched files write dumps. The path stays valid.
func Runtime() (string, error) { return target.InstallLibrary("libmemward-cover", runtimeLibrary) }

// Run runs a command with the runtime, and gives its exit code and the number of dumps that appeared in dir meanwhile.
func Run(args []string, dir string) (exitCode, dumps int, err error) {
	library, err := Runtime()
	if err != nil {
		return 0, 0, err
	}
	if dir, err = filepath.Abs(dir); err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err == nil {
		err = unix.Access(dir, unix.W_OK)
	}
	if err != nil {
		return 0, 0, fmt.Errorf("cannot write dumps to %s: %w\n  Name a writable directory with --dir", dir, err)
	}
	signals, release := target.Signals()
	defer release()
	before := countDumps(dir)
	exitCode, err = target.Pass(args, append(target.Preloading(os.Getenv, library), "BCOV_OPTIONS=coverage_dir="+dir), signals)
	return exitCode, countDumps(dir) - before, err
}

func countDumps(dir string) (count int) {
	entries, _ := os.ReadDir(dir) // the program may have removed it
	for _, entry := range entries {
		if isDumpName(entry.Name()) {
			count++
		}
	}
	return count
}
