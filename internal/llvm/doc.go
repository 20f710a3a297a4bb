// Package llvm reads LLVM bitcode and textual IR into [ir.Module] values,
// and through an [Editor] changes it by instruction id.
//
// It loads libLLVM at run time and calls its C API, so memward builds without
// cgo and starts where LLVM is absent. The library must be at least as new as
// the clang that wrote the file.
//
// libLLVM trusts its input: a damaged file can crash it or make it exit. So a
// [Reader] hands files to child processes, which are this same executable, and
// a crash costs one file. A program that uses a Reader calls [ServeIfChild]
// first in main or TestMain. [Library] does the work itself, in the calling
// process.
//
// All that differs between LLVM releases is in version.go.
package llvm
