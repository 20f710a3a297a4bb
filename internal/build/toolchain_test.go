package build

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// installedToolchains gives the baseline, and the oldest and newest clang where the system has them.
func installedToolchains(t *testing.T) []Toolchain {
	t.Helper()
	var found []Toolchain
	for _, major := range []int{OldestClang, BaselineClang, NewestClang} {
		toolchain, err := FindToolchain(t.Context(), "clang-"+strconv.Itoa(major))
		if err == nil {
			found = append(found, toolchain)
		} else if major == BaselineClang {
			t.Fatal(err)
		}
	}
	return found
}

func TestToolchainsWork(t *testing.T) {
	for _, toolchain := range installedToolchains(t) {
		bitcode := filepath.Join(t.TempDir(), "sample.bc")
		version, err := toolchain.Try(t.Context(), bitcode)
		if err != nil || !isFile(bitcode) || !isFile(toolchain.ClangXX) {
			t.Fatalf("%+v: %v", toolchain, err)
		}
		wantText(t, version, strconv.Itoa(toolchain.Major)+".")
		wantText(t, filepath.Base(toolchain.LibLLVM), strconv.Itoa(toolchain.Major))
	}
}

func TestBaselineIsPreferredAndCcacheIsNot(t *testing.T) {
	t.Setenv("PATH", "/usr/lib/ccache:"+os.Getenv("PATH"))
	toolchain, err := FindToolchain(t.Context(), "")
	if err != nil || toolchain.Major != BaselineClang || isLauncher(realPath(toolchain.Clang)) {
		t.Errorf("found %+v, %v", toolchain, err)
	}
}

func TestClangBehindAScriptIsAsked(t *testing.T) {
	p := newProject(t, files{"my-compiler": "#!/bin/sh\nexec clang-19 \"$@\"\n"})
	p.run("chmod +x my-compiler")
	toolchain, err := FindToolchain(t.Context(), p.path("my-compiler"))
	if err != nil || toolchain.Major != BaselineClang {
		t.Errorf("found %+v, %v", toolchain, err)
	}
}

func TestMissingToolsSayWhatToInstall(t *testing.T) {
	p := newProject(t, files{"llvm-14/bin/clang": ""})
	p.run("chmod +x llvm-14/bin/clang")
	_, err := FindToolchain(t.Context(), "gcc")
	wantError(t, err, "is not a working clang")

	t.Setenv("PATH", p.dir)
	_, err = FindToolchain(t.Context(), "")
	wantError(t, err, "cannot find clang 16 to 22", "apt install", "dnf install")
	_, err = FindZ3("")
	wantError(t, err, "apt install z3", "dnf install z3")

	t.Setenv("PATH", p.path("llvm-14/bin"))
	_, err = FindToolchain(t.Context(), "")
	wantError(t, err, "is clang 14", "apt install")
}

func TestZ3IsTriedForReal(t *testing.T) {
	z3, err := FindZ3("")
	if err != nil {
		t.Fatal(err)
	}
	if version, err := TryZ3(t.Context(), z3); err != nil || version == "" {
		t.Errorf("version %q, %v", version, err)
	}
	_, err = TryZ3(t.Context(), "true")
	wantError(t, err, "did not solve")
}
