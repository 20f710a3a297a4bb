package build

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// The major versions of clang that memward works with.
const (
	OldestClang   = 16
	BaselineClang = 19
	NewestClang   = 22
)

const (
	installClang = "Install one: 'sudo apt install clang-19' or 'sudo dnf install clang llvm-libs'"
	installZ3    = "Install it: 'sudo apt install z3' or 'sudo dnf install z3'"
)

// Toolchain is one installation of clang.
type Toolchain struct {
	Clang   string // absolute path of the C driver
	ClangXX string // absolute path of the C++ driver; empty if there is none
	LibLLVM string // absolute path of the library that reads this clang's bitcode
	Major   int
}

// FindToolchain locates the clang with the given name or path. With none given
// it searches PATH: the baseline, then plain "clang", then the newest.
// With a distribution's clang it starts no process.
func FindToolchain(ctx context.Context, clang string) (Toolchain, error) {
	if clang != "" {
		path, err := exec.LookPath(clang)
		if err != nil {
			return Toolchain{}, &Error{fmt.Sprintf("cannot find the clang %q", clang), "Check the name. " + installClang}
		}
		return toolchainAt(ctx, path)
	}
	names := []string{"clang-" + strconv.Itoa(BaselineClang), "clang"}
	for major := NewestClang; major >= OldestClang; major-- {
		names = append(names, "clang-"+strconv.Itoa(major))
	}
	var unusable error
	for _, name := range names {
		for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
			path := filepath.Join(dir, name)
			if !filepath.IsAbs(dir) || !isFile(path) || isLauncher(realPath(path)) {
				continue
			}
			toolchain, err := toolchainAt(ctx, path)
			if err == nil {
				return toolchain, nil
			}
			if unusable == nil {
				unusable = err
			}
		}
	}
	if unusable != nil {
		return Toolchain{}, unusable
	}
	return Toolchain{}, &Error{fmt.Sprintf("cannot find clang %d to %d on PATH", OldestClang, NewestClang), installClang}
}

func toolchainAt(ctx context.Context, clang string) (Toolchain, error) {
	clang, err := filepath.Abs(clang)
	if err != nil {
		return Toolchain{}, err
	}
	prefix, major, err := installation(ctx, clang)
	if err != nil {
		return Toolchain{}, err
	}
	if major < OldestClang || major > NewestClang {
		problem := fmt.Sprintf("%s is clang %d, and memward needs %d to %d", clang, major, OldestClang, NewestClang)
		return Toolchain{}, &Error{problem, installClang}
	}
	library := findLibLLVM(prefix, major)
	if library == "" {
		return Toolchain{}, &Error{
			fmt.Sprintf("cannot find the libLLVM %d that goes with %s", major, clang),
			fmt.Sprintf("Install it: 'sudo apt install libllvm%d' or 'sudo dnf install llvm%d-libs'", major, major),
		}
	}
	sibling := filepath.Join(filepath.Dir(clang), strings.Replace(filepath.Base(clang), "clang", "clang++", 1))
	clangXX := firstFile(sibling, filepath.Join(prefix, "bin", "clang++"))
	return Toolchain{Clang: clang, ClangXX: clangXX, LibLLVM: library, Major: major}, nil
}

var (
	versionedClangPath = newLazyRegexp(`/llvm-?(\d+)/bin/clang$|/bin/clang-(\d+)$`)
	resourceDirectory  = newLazyRegexp(`^(.*)/lib(?:64)?/clang/(\d+)[\d.]*\s*$`)
)

// installation gives clang's prefix and version. Starting clang costs tens of
// milliseconds, so it is asked only when its real path does not tell.
func installation(ctx context.Context, clang string) (prefix string, major int, err error) {
	binary := realPath(clang)
	if m := versionedClangPath.FindStringSubmatch(binary); m != nil {
		major, err = strconv.Atoi(m[1] + m[2])
		return filepath.Dir(filepath.Dir(binary)), major, err
	}
	out, err := groupCommand(ctx, clang, "-print-resource-dir").Output()
	m := resourceDirectory.FindStringSubmatch(string(out))
	if err != nil || m == nil {
		return "", 0, &Error{clang + " is not a working clang", installClang}
	}
	major, err = strconv.Atoi(m[2])
	return m[1], major, err
}

func findLibLLVM(prefix string, major int) string {
	dirs := []string{prefix + "/lib", prefix + "/lib64", "/usr/lib/" + hostArchitecture() + "-linux-gnu", "/usr/lib64", "/usr/lib"}
	for _, dir := range dirs {
		for _, format := range []string{"libLLVM.so.%d.1", "libLLVM-%d.so.1", "libLLVM-%d.so", "libLLVM.so.%d.0"} {
			if path := filepath.Join(dir, fmt.Sprintf(format, major)); isFile(path) {
				return path
			}
		}
	}
	return ""
}

func hostArchitecture() string {
	switch runtime.GOARCH {
	case "amd64":
		return "x86_64"
	case "arm64":
		return "aarch64"
	}
	return runtime.GOARCH
}

// FindZ3 locates the solver with the given name or path, or else "z3" on PATH.
func FindZ3(z3 string) (string, error) {
	if z3 == "" {
		z3 = "z3"
	}
	path, err := exec.LookPath(z3)
	if err != nil {
		return "", &Error{"cannot find the solver " + z3, installZ3}
	}
	return filepath.Abs(path)
}

// TryZ3 has the solver answer a small query, and gives its version.
func TryZ3(ctx context.Context, z3 string) (version string, err error) {
	cmd := groupCommand(ctx, z3, "-in")
	cmd.Stdin = strings.NewReader(
		"(declare-const x (_ BitVec 8)) (assert (bvugt x #xfe)) (check-sat) (eval x) (get-info :version)\n")
	out, err := cmd.CombinedOutput()
	rest, solved := strings.CutPrefix(string(out), "sat\n#xff\n(:version \"")
	if err != nil || !solved {
		return "", &Error{fmt.Sprintf("%s did not solve a test query: %s", z3, firstLine(out, err)), installZ3}
	}
	version, _, _ = strings.Cut(rest, `"`)
	return version, nil
}

// Try compiles a small C program that uses the C library's headers to the file
// bitcode, and gives clang's full version. The program defines main.
func (t Toolchain) Try(ctx context.Context, bitcode string) (version string, err error) {
	out, err := groupCommand(ctx, t.Clang, "-dumpversion").CombinedOutput()
	if err != nil {
		return "", &Error{fmt.Sprintf("%s does not run: %s", t.Clang, firstLine(out, err)), installClang}
	}
	dir := filepath.Dir(bitcode)
	sample := Unit{
		Name: "a test program", Source: filepath.Join(dir, "sample.c"), Dir: dir, Language: C,
		Text: []byte("#include <stdlib.h>\nint main(void) { free(malloc(1)); return 0; }\n"),
	}
	if _, err := NewCompiler(t).Compile(ctx, sample, bitcode); err != nil {
		problem, _, _ := strings.Cut(err.Error(), "\n")
		return "", &Error{problem, "Install the C library's headers: 'sudo apt install libc6-dev' or 'sudo dnf install glibc-devel'"}
	}
	return strings.TrimSpace(string(out)), nil
}

// firstLine describes a program's failure by its output, or else by how it ended.
func firstLine(output []byte, err error) string {
	if line, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n"); line != "" {
		return line
	}
	if err != nil {
		return err.Error()
	}
	return "no output"
}
