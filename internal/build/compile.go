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
	// Overlay, if set, is a file from WriteOverlay. It is no part of a Fingerprint.
	Overlay   string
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
// it. If the code is at fault the error is a *CompileError. A unit whose
// Language is IR is copied.
func (c *Compiler) Compile(ctx context.Context, unit Unit, output string) (inputs Inputs, err error) {
	if output, err = filepath.Abs(output); err != nil {
		return inputs, err
	}
	if unit.Language == IR {
		return Inputs{Read: []string{unit.Source}}, copyIR(unit, output)
	}
	if unit.Text == nil && !exists(unit.Source) {
		return inputs, &CompileError{Source: unit.Name, Cause: "the file does not exist", Hint: "It may be generated. " + buildOnce}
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
			return inputs, err
		}
		flags = slices.Concat([]string{"-iquote", filepath.Dir(unit.Source)}, flags)
	}
	dependencies := output + ".d"
	defer os.Remove(dependencies)
	if c.Overlay != "" {
		flags = slices.Concat(flags, []string{"-ivfsoverlay", c.Overlay})
	}
	own := append(analysisFlags(), "-Xclang", "-v", "-MD", "-MT", "unit", "-MF", dependencies, "-o", output, "-x", string(unit.Language), source)
	search, err := c.run(ctx, unit, flags, own)
	if err != nil {
		return inputs, err
	}
	rule, err := os.ReadFile(dependencies)
	if err != nil {
		return inputs, fmt.Errorf("clang did not list the files that %s includes: %w", unit.Name, err)
	}
	for _, path := range parseDependencies(string(rule)) {
		if unit.Text == nil || path != source {
			inputs.Read = append(inputs.Read, absolute(unit.Dir, path))
		}
	}
	inputs.Read = withoutRepeats(inputs.Read)
	inputs.Rivals = search.rivals(unit.Dir, inputs.Read)
	return inputs, nil
}

// run calls clang, again and again while it names flags to drop.
func (c *Compiler) run(ctx context.Context, unit Unit, flags, own []string) (searchPath, error) {
	for {
		cmd := groupCommand(ctx, c.toolchain.Clang, slices.Concat(flags, own)...)
		cmd.Dir = unit.Dir
		var output bytes.Buffer
		cmd.Stderr = &output
		err := cmd.Run()
		search, diagnostics := cutSearchPath(output.String())
		switch _, ran := errors.AsType[*exec.ExitError](err); {
		case err == nil:
			return search, nil
		case ctx.Err() != nil:
			return search, ctx.Err()
		case !ran:
			return search, &CompileError{Source: unit.Name, Cause: err.Error(), Hint: "Check the compiler with: memward doctor"}
		}
		refused := refusedFlags(diagnostics, flags)
		if len(refused) == 0 {
			return search, newCompileError(unit, []byte(diagnostics), err)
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
