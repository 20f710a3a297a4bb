// Package preload is the library that samples a program's allocations, and the watcher's side of the memory that it shares.
package preload

import (
	_ "embed"

	"github.com/memward/memward/internal/target"
)

//go:generate ../../../scripts/preload runtime/sample.so runtime/shared.h runtime/modules.c runtime/report.c runtime/live.c runtime/requests.c runtime/sampler.c runtime/faithful.c runtime/interpose.c runtime/start.c
//go:embed runtime/sample.so
var library []byte

//go:generate ../../../scripts/preload runtime/drop.so runtime/shared.h runtime/modules.c runtime/report.c runtime/live.c runtime/requests.c runtime/sampler.c runtime/dropping.c runtime/interpose.c runtime/start.c
//go:embed runtime/drop.so
var droppingLibrary []byte

// Library is the runtime's content.
func Library() []byte { return library }

// Install gives the runtime's path, which stays valid.
func Install() (string, error) { return target.InstallLibrary("libmemward-watch", library) }

// InstallDropping gives the path of a runtime that makes leaks, as MEMWARD_WATCH_DROP says.
func InstallDropping() (string, error) {
	return target.InstallLibrary("libmemward-drop", droppingLibrary)
}
