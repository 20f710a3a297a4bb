// Package programs fetches and builds the real programs that the benchmarks analyse.
package programs

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/build"
)

// Workloads holds the directory workloads: inputs for programs whose own tests are slow or few.
//
//go:embed workloads
var Workloads embed.FS

// Database is the file of compile commands at the top of a tree.
const Database = "compile_commands.json"

// oldC lets clang compile what gcc accepts.
const oldC = "-Wno-implicit-function-declaration"

// Unit is an entry of a compile database.
type Unit struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Arguments []string `json:"arguments"` // the compiler, the flags, -c and the file
}

// Flags gives the compiler's flags.
func (u Unit) Flags() []string { return u.Arguments[1 : len(u.Arguments)-2] }

// Input gives the unit to a tool that works file by file.
func (u Unit) Input() tool.Input {
	return tool.Input{Dir: u.Directory, Files: []string{u.File}, Flags: u.Flags()}
}

// Tree is a program that has been built.
type Tree struct {
	Program
	Dir   string
	Units []Unit
}

// Names lists the programs that pass a test.
func Names(keep func(Program) bool) (names []string) {
	for _, p := range All() {
		if keep(p) {
			names = append(names, p.Name)
		}
	}
	return names
}

// Open gives a program's tree in folder. The first time, it fetches and builds it.
func Open(ctx context.Context, folder, name string) (*Tree, error) {
	i := slices.IndexFunc(All(), func(p Program) bool { return p.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("there is no program called %q", name)
	}
	dir, err := filepath.Abs(filepath.Join(folder, name))
	if err != nil {
		return nil, err
	}
	t := &Tree{Program: All()[i], Dir: dir}
	text, err := os.ReadFile(filepath.Join(dir, Database))
	if errors.Is(err, fs.ErrNotExist) {
		fmt.Fprintln(os.Stderr, "fetching and building", name)
		if err := t.fetch(ctx); err != nil {
			return nil, err
		}
		return t, t.Capture(ctx)
	}
	if err != nil {
		return nil, err
	}
	return t, json.Unmarshal(text, &t.Units)
}

func (t *Tree) fetch(ctx context.Context) error {
	if _, err := os.Stat(t.Dir); err == nil {
		return fmt.Errorf("%s has no %s, so its build did not finish\n  Remove it and try again", t.Dir, Database)
	}
	download := t.Dir + ".download"
	if err := os.MkdirAll(download, 0o755); err != nil {
		return err
	}
	return tool.Shell{Dir: download, Env: []string{"PACKAGE=" + t.Package, "TREE=" + t.Dir}}.
		Script(ctx, `apt-get source --only-source "$PACKAGE"; mv ./*/ "$TREE"`)
}

// Capture configures and builds the tree, and records how each source that remains was compiled.
func (t *Tree) Capture(ctx context.Context) error {
	if err := (tool.Shell{Dir: t.Dir}).Script(ctx, t.Configure); err != nil {
		return err
	}
	toolchain, err := build.FindToolchain(ctx, tool.Compiler)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(t.Dir, "build.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	plan, err := build.Load(ctx, build.Request{Dir: t.Dir, Command: t.Build, Toolchain: toolchain, Output: log})
	if err != nil {
		return fmt.Errorf("%w\n  See %s", err, log.Name())
	}
	for _, u := range plan.Units {
		isRepeat := slices.ContainsFunc(t.Units, func(other Unit) bool { return other.File == u.Source })
		if _, err := os.Stat(u.Source); err == nil && !isRepeat {
			t.Units = append(t.Units, Unit{u.Dir, u.Source, slices.Concat([]string{"cc", oldC}, u.Flags, []string{"-c", u.Source})})
		}
	}
	return t.save()
}

func (t *Tree) save() error {
	text, err := json.MarshalIndent(t.Units, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(t.Dir, Database), text, 0o644)
}

// Relative gives a path from the top of the tree.
func (t *Tree) Relative(path string) string {
	relative, _ := filepath.Rel(t.Dir, path) // both are absolute
	return relative
}

// Copy makes a tree that can be edited.
func (t *Tree) Copy(dir string) (*Tree, error) {
	if err := os.CopyFS(dir, os.DirFS(t.Dir)); err != nil {
		return nil, err
	}
	c := &Tree{Program: t.Program, Dir: dir}
	for _, u := range t.Units {
		file := filepath.Join(dir, t.Relative(u.File))
		arguments := slices.Concat(u.Arguments[:len(u.Arguments)-1], []string{file})
		c.Units = append(c.Units, Unit{filepath.Join(dir, t.Relative(u.Directory)), file, arguments})
	}
	return c, c.save()
}

// Unpack makes a tree that has not been configured or built.
func (t *Tree) Unpack(ctx context.Context, dir string) (*Tree, error) {
	err := tool.Shell{Dir: t.Dir + ".download", Env: []string{"TREE=" + dir}}.Script(ctx, `dpkg-source --no-copy -x ./*.dsc "$TREE"`)
	return &Tree{Program: t.Program, Dir: dir}, err
}

// Scan runs memward on the whole tree.
func (t *Tree) Scan(ctx context.Context, memward tool.Tool, workspace string) tool.Result {
	return memward.With("-p", Database).Run(ctx, tool.Input{Dir: t.Dir, Workspace: workspace})
}
