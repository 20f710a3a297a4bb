package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	directory := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return directory
}

// expectScore checks the output with its spacing made uniform.
func expectScore(t *testing.T, args []string, wantErr error, wants ...string) {
	t.Helper()
	var out strings.Builder
	if err := score(t.Context(), args, t.TempDir(), &out); !errors.Is(err, wantErr) {
		t.Errorf("got error %v, want %v", err, wantErr)
	}
	for _, want := range wants {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("no %q in:\n%s", want, out.String())
		}
	}
}

// scriptedMemward answers according to the name of the file that it is given.
const scriptedMemward = `#!/bin/sh
case "$*" in
"scan --format json --workspace "*" --extra "*" io.c -- -DX") ;;
*) echo "error: arguments $*" >&2; exit 2 ;;
esac
case "$*" in
*leak.c*) echo '{"schema":1,"findings":[{"kind":"leak","message":"lost","location":{"file":"leak.c","line":9},"trace":[{"file":"leak.c","line":4}]}]}'; exit 1 ;;
*clean.c*) echo '{"schema":1,"findings":[]}' ;;
*skipped.c*) echo '{"schema":1,"stats":{"files":{"skipped":1}}}' ;;
*garbage.c*) echo oops ;;
*slow.c*) sleep 60 ;;
*) echo "memward: broken" >&2; exit 2 ;;
esac
`

func TestScoringMemward(t *testing.T) {
	manifest := `{"manifest":1}` + "\n"
	for _, c := range [][4]string{
		{"found", "leak.c", "bad", `["leak"]`},
		{"in-trace", "leak.c", "bad", `["leak"],"line":4`},
		{"wrong-line", "leak.c", "bad", `["leak"],"line":5`},
		{"alarm", "leak.c", "good", `["leak"]`},
		{"quiet", "clean.c", "good", `["leak"]`},
		{"wrong-kind", "leak.c", "bad", `["double-free"]`},
		{"other-kind", "leak.c", "good", `["double-free"]`},
		{"broken", "broken.c", "good", `["null-deref"]`},
		{"skipped", "skipped.c", "good", `["null-deref"]`},
		{"garbage", "garbage.c", "good", `["null-deref"]`},
		{"slow", "slow.c", "bad", `["null-deref"]`},
	} {
		manifest += `{"name":"` + c[0] + `","files":["` + c[1] + `"],"support":["io.c"],"flags":["-DX"],"expect":"` + c[2] + `","kinds":` + c[3] + "}\n"
	}
	directory := writeFiles(t, map[string]string{"memward": scriptedMemward, "suite": manifest})
	args := []string{"--memward", directory + "/memward", "--memward-flags", "--extra", "--timeout", "2s", "--list", "all"}
	expectScore(t, append(args, directory+"/suite"), errFailedRuns,
		"memward leak 2/3 1/2 0 66.6% 66.6% 60.0%",
		"memward double-free 0/1 0/1 0 0.0% - 50.0%",
		"memward null-deref 0/1 0/3 4 0.0% - 0.0%",
		"memward all 2/5 1/6 4 40.0% 66.6% 36.3%",
		"misses: wrong-line wrong-kind slow",
		"alarms: alarm: leak.c:9: leak: lost",
		"broken good: exit code 2: memward: broken", "skipped 1 files", "no report of schema 1", "slow bad: timed out after 2s")
	expectScore(t, append(args, "--filter", "^(found|quiet)$", directory+"/suite"), nil, "memward all 1/1 0/1 0 100.0% 100.0% 100.0%")
}

func TestScoringPeersOnMarkedFiles(t *testing.T) {
	directory := writeFiles(t, map[string]string{
		"twice.c": `#include <stdlib.h>
			void bad(void) { char *p = malloc(1); free(p);
				free(p); } // want: double-free`,
		"overflow.c": `#include <string.h>
			void bad(const char *s) { char a[4]; memcpy(a, s, 8); } // want: stack-buffer-overflow`,
		"unmarked.c": `int f(void) { int *p = 0; return *p; }`,
	})
	for _, peer := range []string{"clang", "cppcheck", "gcc"} {
		expectScore(t, []string{"--tools", peer, directory}, nil,
			peer+" double-free 1/1 0/1 0", peer+" stack-buffer-overflow 1/1 0/1 0", peer+" unmarked 0/0 1/1 0")
	}
	broken := writeFiles(t, map[string]string{"broken.c": "int f( {"})
	expectScore(t, []string{"--tools", "clang,cppcheck,gcc", broken}, errFailedRuns,
		"clang all 0/0 0/1 1 - - 0.0%", "cppcheck all 0/0 0/1 1 - - 0.0%", "gcc all 0/0 0/1 1 - - 0.0%")
}

func TestBadUsage(t *testing.T) {
	directory := writeFiles(t, map[string]string{"a.c": ""})
	for want, args := range map[string][]string{
		"one manifest or folder": {},
		"no case":                {"--filter", "nothing", directory},
		"with --memward":         {"--memward", directory + "/absent", directory},
	} {
		if err := score(t.Context(), args, t.TempDir(), &strings.Builder{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", args, err, want)
		}
	}
}
