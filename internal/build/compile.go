package build

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Compiler compiles units to bitcode. It is safe for concurrent use.
type Compiler struct {
	toolchain Toolchain

	mu sync.Mutex
	// dropped holds the flags that clang refused. Those it does not know at all
	// are true, and are not offered to it again.
	dropped map[string]bool
}

// NewCompiler returns a compiler that runs the toolchain's clang.
func NewCompiler(toolchain Toolchain) *Compiler {
	return &Compiler{toolchain: toolchain, dropped: map[string]bool{}}
}

// analysisFlags follow the unit's own, and so override them.
func analysisFlags() []string {
	return []string{
		"-c", "-emit-llvm", "-g", "-O0", "-Xclang", "-disable-llvm-passes",
		"-Xclang", "-fsanitize-address-use-after-scope", // lifetime markers, which plain -O0 lacks
		"-U_FORTIFY_SOURCE",
		"-w", "-Wno-everything", // the latter lifts the errors that clang 16 made of old C
		"-fno-color-diagnostics", "-fno-crash-diagnostics", "-ferror-limit=5",
	}
}

// Compile writes the unit's bitcode to the file output, and scratch files beside
// it. It gives the absolute paths of the files that clang read. If the code is
// at fault the error is a *CompileError. A unit whose Language is IR is copied.
func (c *Compiler) Compile(ctx context.Context, unit Unit, output string) (read []string, err error) {
	if output, err = filepath.Abs(output); err != nil {
		return nil, err
	}
	if unit.Language == IR {
		return []string{unit.Source}, copyIR(unit, output)
	}
	if unit.Text == nil && !exists(unit.Source) {
		return nil, &CompileError{Source: unit.Name, Cause: "the file does not exist", Hint: "It may be generated. " + buildOnce}
	}
	if !isDir(unit.Dir) {
		unit.Dir = filepath.Dir(output) // flags that need the build's directory then fail by name
	}
	source, flags := unit.Source, c.withoutUnknown(unit.Flags)
	if unit.Text != nil {
		source = output + ".source"
		defer os.Remove(source)
		header := "#line 1 " + strconv.Quote(unit.Source) + "\n"
		if err := os.WriteFile(source, append([]byte(header), unit.Text...), 0o600); err != nil {
			return nil, err
		}
		flags = slices.Concat([]string{"-iquote", filepath.Dir(unit.Source)}, flags)
	}
	dependencies := output + ".d"
	defer os.Remove(dependencies)
	own := append(analysisFlags(), "-MD", "-MT", "unit", "-MF", dependencies, "-o", output, "-x", string(unit.Language), source)
	if err := c.run(ctx, unit, flags, own); err != nil {
		return nil, err
	}
	rule, err := os.ReadFile(dependencies)
	if err != nil {
		return nil, fmt.Errorf("clang did not list the files that %s includes: %w", unit.Name, err)
	}
	for _, path := range parseDependencies(string(rule)) {
		if unit.Text == nil || path != source {
			read = append(read, absolute(unit.Dir, path))
		}
	}
	return withoutRepeats(read), nil
}

// run calls clang, again and again while it names flags to drop.
func (c *Compiler) run(ctx context.Context, unit Unit, flags, own []string) error {
	for {
		cmd := groupCommand(ctx, c.toolchain.Clang, slices.Concat(flags, own)...)
		cmd.Dir = unit.Dir
		var output bytes.Buffer
		cmd.Stderr = &output
		err := cmd.Run()
		switch _, ran := errors.AsType[*exec.ExitError](err); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !ran:
			return &CompileError{Source: unit.Name, Cause: err.Error(), Hint: "Check the compiler with: memward doctor"}
		}
		refused := refusedFlags(output.String(), flags)
		if len(refused) == 0 {
			return newCompileError(unit, output.Bytes(), err)
		}
		c.mu.Lock()
		maps.Copy(c.dropped, refused)
		c.mu.Unlock()
		flags = withoutFlags(flags, func(flag string) bool {
			_, drop := refused[flag]
			return drop
		})
	}
}

func (c *Compiler) withoutUnknown(flags []string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return withoutFlags(flags, func(flag string) bool { return c.dropped[flag] })
}

// withoutFlags removes flags, each with the -Xclang or the like that passed it on.
func withoutFlags(flags []string, drop func(string) bool) []string {
	var kept []string
	for i, flag := range flags {
		switch {
		case !drop(flag):
			kept = append(kept, flag)
		case i > 0 && len(kept) > 0 && strings.HasPrefix(flags[i-1], "-X"):
			kept = kept[:len(kept)-1]
		}
	}
	return kept
}

func copyIR(unit Unit, output string) error {
	code, err := os.ReadFile(unit.Source)
	if err != nil {
		return &CompileError{Source: unit.Name, Cause: err.Error()}
	}
	return os.WriteFile(output, code, 0o600)
}

// Notes gives what the user should hear, once, after all units are compiled.
func (c *Compiler) Notes() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.dropped) == 0 {
		return nil
	}
	flags := strings.Join(slices.Sorted(maps.Keys(c.dropped)), " ")
	return []string{fmt.Sprintf("dropped flags that clang %d does not accept: %s", c.toolchain.Major, flags)}
}

// Fingerprint covers all that decides a unit's bitcode, except the contents of
// the files that Compile reports as read. Together they make a cache key.
func (c *Compiler) Fingerprint(unit Unit) string {
	hash := sha256.New()
	if info, err := os.Stat(c.toolchain.Clang); err == nil {
		fmt.Fprintln(hash, info.Size(), info.ModTime().UnixNano())
	}
	fmt.Fprintf(hash, "%q %q %q %q %q %q %q", c.toolchain.Clang, analysisFlags(),
		unit.Source, unit.Dir, unit.Language, unit.Flags, unit.Text)
	for _, name := range []string{"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"} {
		fmt.Fprintf(hash, " %q", os.Getenv(name))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// parseDependencies gives the prerequisites of the make rule that clang -MD writes.
func parseDependencies(rule string) []string {
	_, list, _ := strings.Cut(rule, ":")
	// No path holds a NUL, so it can stand in for an escaped space.
	list = strings.NewReplacer("\\\n", " ", `\ `, "\x00", `\#`, "#", "$$", "$").Replace(list)
	paths := strings.FieldsFunc(list, func(r rune) bool { return r == ' ' || r == '\n' })
	for i, path := range paths {
		paths[i] = strings.ReplaceAll(path, "\x00", " ")
	}
	return paths
}
