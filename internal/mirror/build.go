package mirror

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/memward/memward/internal/build"
)

const nativeCompiler = `(?:x86_64-[\w-]*linux(?:-gnu)?-)?(?:cc|gcc|clang|c\+\+|g\+\+|clang\+\+)(?:-\d+)?`

// IsCompiler reports whether memward stands in for a program of this name.
func IsCompiler(name string) bool {
	return regexp.MustCompile(`^` + nativeCompiler + `$`).MatchString(name)
}

// The variables that tell a stand-in of the two trees.
const rootVariable, copyVariable = "MEMWARD_ORIGINAL", "MEMWARD_COPY"

// Inherited gives the paths of the build that started this process, if any did.
func Inherited() Paths { return Paths{Root: os.Getenv(rootVariable), Copy: os.Getenv(copyVariable)} }

// Build says how to build in a copy.
type Build struct {
	// Command is for a shell, and Dir is the user's own.
	Command, Dir string
	Toolchain    build.Toolchain
	// Variables are added to the environment. With none, the build keeps its own compilers.
	Variables []string
	// Identity changes with memward.
	Identity string
	Output   io.Writer
	Warn     func(message string)
}

func (m *Mirror) compilers() string { return filepath.Join(m.home, "compilers") }

// Build brings the copy up to date and builds it. It gives all that has been compiled, even if the build then fails.
func (m *Mirror) Build(ctx context.Context, b Build) (*build.Record, error) {
	if err := m.sync(ctx, fmt.Sprintf("%q", []any{m.Root, b.Command, b.Dir, b.Toolchain.Clang, b.Variables, b.Identity}), b.Warn); err != nil {
		return nil, err
	}
	if err := m.standIn(b.Variables != nil); err != nil {
		return nil, fmt.Errorf("cannot put memward in the compiler's place: %w", err)
	}
	record, err := build.Capture(ctx, build.Request{
		Dir: m.Into(b.Dir), Command: m.Script(b.Command), Environment: m.Environment(b), Toolchain: b.Toolchain, Output: b.Output, Previous: m.state.Built,
	})
	if m.noteOwnFiles(); record != nil {
		m.state.Built = record
	}
	return record, errors.Join(err, m.save())
}

// Script gives a shell command as it is run in the copy.
func (m *Mirror) Script(command string) string { return m.redirect(m.mentions(), command) }

// Environment gives the variables of a command that may compile. A compiler cache would take our objects for gcc's.
func (m *Mirror) Environment(b Build) []string {
	variables := []string{"PWD=" + m.Into(b.Dir)}
	if b.Variables == nil {
		return variables
	}
	variables = append(variables, "PATH="+m.compilers()+":"+os.Getenv("PATH"), "CCACHE_DISABLE=1",
		"MEMWARD_CLANG="+b.Toolchain.Clang, rootVariable+"="+m.Root, copyVariable+"="+m.Copy)
	for _, name := range []string{"CC", "CXX"} {
		if chosen := os.Getenv(name); chosen != "" {
			variables = append(variables, name+"="+m.Script(chosen))
		}
	}
	return append(variables, b.Variables...)
}

// standIn makes a link for each compiler's name: to memward, or else to the compiler itself.
func (m *Mirror) standIn(isOurs bool) error {
	self, err := os.Executable()
	if err = errors.Join(err, os.RemoveAll(m.compilers()), os.Mkdir(m.compilers(), 0o777)); err != nil {
		return err
	}
	isCompiler := regexp.MustCompile(`^` + nativeCompiler + `$`)
	links := map[string]string{"cc": "", "c++": "", "gcc": "", "g++": "", "clang": "", "clang++": ""}
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), "/usr/bin") {
		entries, _ := os.ReadDir(dir) // what cannot be read has no compilers
		for _, entry := range entries {
			if links[entry.Name()] == "" && isCompiler.MatchString(entry.Name()) {
				links[entry.Name()] = filepath.Join(dir, entry.Name())
			}
		}
	}
	for name, target := range links {
		if isOurs {
			target = self
		}
		if err := os.Symlink(target, filepath.Join(m.compilers(), name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
