package mirror

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func opened(t *testing.T) *Mirror {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	root := t.TempDir()
	m, err := Open(root, filepath.Join(root, "state"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

func write(t *testing.T, path, text string) {
	if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte(text), 0o777) != nil {
		t.Fatal("cannot write " + path)
	}
}

func TestOnlyWholePathsAreRedirected(t *testing.T) {
	m := &Mirror{Paths: Paths{Root: "/src/app", Copy: "/c/tree"}, home: "/c"}
	for text, want := range map[string]string{
		"cd /src/app && /usr/bin/gcc-12 -I/src/app/include":      "cd /c/tree && /c/compilers/gcc-12 -I/c/tree/include",
		"CC=/usr/bin/c++\nDIR:PATH=/src/app\n":                   "CC=/c/compilers/c++\nDIR:PATH=/c/tree\n",
		"-Wl,-rpath,/src/app/lib '/src/app'":                     "-Wl,-rpath,/c/tree/lib '/c/tree'",
		"/src/app2 /src/app-old /old/src/app $(TOP)/src/app/x":   "",
		`"$top"/src/app @top@/src/app -I$X/src/app "$P"/bin/gcc`: "",
		`-DDIR=\"/src/app\" -I"/src/app" @/src/app/args`:         `-DDIR=\"/c/tree\" -I"/c/tree" @/c/tree/args`,
		"/opt/arm/bin/gcc /usr/bin/gcc-ar /usr/bin/ccache":       "",
		"/usr/bin/aarch64-linux-gnu-gcc /usr/bin/clang-format ":  "",
	} {
		if want == "" {
			want = text
		}
		if got := m.Script(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func FuzzRedirect(f *testing.F) {
	f.Add("cd /src/app && /usr/bin/cc -I/src/app")
	m := &Mirror{Paths: Paths{Root: "/src/app", Copy: "/c/tree"}, home: "/c"}
	mentions := m.mentions()
	f.Fuzz(func(t *testing.T, text string) {
		if got := m.redirect(mentions, text); got != text && !strings.Contains(text, "/src/app") && !strings.Contains(text, "/bin/") {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func TestTheCopyFollowsTheProject(t *testing.T) {
	m := opened(t)
	own, copied := func(name string) string { return filepath.Join(m.Root, name) }, func(name string) string { return filepath.Join(m.Copy, name) }
	sync := func(flavour string) {
		if err := m.sync(t.Context(), flavour, func(string) {}); err != nil {
			t.Fatal(err)
		}
	}
	has := func(name, want string) {
		t.Helper()
		if got, _ := os.ReadFile(copied(name)); string(got) != want {
			t.Errorf("the copy's %s has %q, want %q", name, got, want)
		}
	}
	for name, text := range map[string]string{"a.c": "one", "gone.c": "two", "prog": "\x7fELF plain", "state/db": "x", ".git/HEAD": "x", "../outside": "far"} {
		write(t, own(name), text)
	}
	if os.Symlink(own("a.c"), own("near")) != nil || os.Symlink("../outside", own("far")) != nil {
		t.Fatal("cannot make links")
	}
	sync("first")
	has("state/db", "")
	has(".git/HEAD", "")
	has("far", "far")
	if target, _ := os.Readlink(copied("near")); target != copied("a.c") || !IsStale(copied("prog")) {
		t.Errorf("the link leads to %s, or the program passes for built", target)
	}

	// The user builds again, puts back an old source, and removes another.
	write(t, copied("prog"), "\x7fELF guarded")
	write(t, own("prog"), "\x7fELF plain again")
	write(t, own("a.c"), "old")
	past := time.Now().Add(-time.Hour)
	if os.Chtimes(own("a.c"), past, past) != nil || os.Remove(own("gone.c")) != nil {
		t.Fatal("cannot change the project")
	}
	sync("first")
	has("prog", "\x7fELF guarded")
	has("a.c", "old")
	has("gone.c", "")
	if info, err := os.Stat(copied("a.c")); err != nil || time.Since(info.ModTime()) > time.Minute {
		t.Error("make would not compile the source again")
	}
	write(t, copied("generated.c"), "made")
	if m.Shown(copied("a.c")) != own("a.c") || m.Shown(own("generated.c")) != copied("generated.c") {
		t.Error("a file is shown where it is not")
	}
	write(t, own("a.c"), "edited meanwhile")
	if m.Shown(copied("a.c")) != own("a.c") {
		t.Error("a file that the user is editing passes for generated")
	}
	sync("second")
	has("prog", "\x7fELF plain again")
}

func TestOneCommandAtATime(t *testing.T) {
	m := opened(t)
	if _, err := Open(m.Root, filepath.Join(m.Root, "state")); err == nil || Remove(m.home) == nil {
		t.Error("a copy in use was taken, or removed")
	}
}

func TestAFolderThatBecomesALinkLosesNothing(t *testing.T) {
	m := opened(t)
	write(t, filepath.Join(m.Root, "lib/a.c"), "kept")
	var warnings []string
	warn, outside := func(message string) { warnings = append(warnings, message) }, filepath.Join(t.TempDir(), "lib")
	if err := errors.Join(m.sync(t.Context(), "x", warn), os.Rename(m.Root+"/lib", outside), os.Symlink(outside, m.Root+"/lib"),
		m.sync(t.Context(), "x", warn), m.sync(t.Context(), "x", warn)); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(outside + "/a.c"); err != nil || len(warnings) != 1 {
		t.Errorf("%v, with the warnings %q", err, warnings)
	}
}
