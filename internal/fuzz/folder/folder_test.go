package folder

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/settings"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *Folder {
	t.Helper()
	f, err := Open(path)
	must(t, err)
	t.Cleanup(f.Close)
	return f
}

func unpack(path string) (inputs []string, err error) {
	err = Unpack(path, func(p Packed, input []byte) error {
		inputs = append(inputs, p.Name()+" "+string(input))
		return nil
	})
	return inputs, err
}

func TestBlocksKeepEachPathOnceAcrossRuns(t *testing.T) {
	path := t.TempDir()
	var want []string
	for _, count := range []int{blockEntries + 3, blockEntries + 5} {
		f := open(t, path)
		for i := range count {
			must(t, f.Pack("bug", fmt.Append(nil, i), 139, uint64(i)))
			if i == len(want) {
				want = append(want, fmt.Sprintf("id_%06d_exitcode_139.crash %d", i, i))
			}
		}
		must(t, f.Flush())
		f.Close()
	}
	if got, err := unpack(path); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	must(t, os.Truncate(filepath.Join(path, "crashes/block_000000.gz"), 5))
	if got, err := unpack(path); err == nil || !slices.Equal(got, want[blockEntries:]) {
		t.Errorf("past a damaged block, got %q, %v", got, err)
	}
}

func TestResuming(t *testing.T) {
	path := t.TempDir()
	f := open(t, path)
	for _, origin := range []Origin{{Seed: "../a b"}, {Stage: "havoc", ExitCode: 3, NewEdges: true}} {
		_, name := f.NameEntry(origin)
		must(t, f.SaveEntry(name, nil))
	}
	bug := f.NameBug(finding.Hang)
	must(t, f.SaveBug(bug, nil, "report"))
	f.Record(Stats{RunTime: 3 * time.Second, Rate: 1.5}, true)
	must(t, f.SaveStats(Stats{}, "program", nil))
	must(t, f.SaveState(State{Executions: 7}))
	must(t, f.write(nil, queueDir, temporaryPrefix+"half"))
	f.Close()

	f = open(t, path)
	if got := f.names(queueDir); !slices.Equal(got, []string{"id:000000,orig:.._a_b,res:ok", "id:000001,src:000000,op:havoc,res:exit3,+cov"}) {
		t.Errorf("the queue has %q", got)
	}
	id, _ := f.NameEntry(Origin{})
	if id != 2 || f.Queue()[1].Depth != 1 || f.Before.Executions != 7 || !slices.Equal(f.Bugs(), []string{bug}) ||
		!strings.HasSuffix(f.NameBug(finding.Leak), "crashes/id_000001_leak") || !slices.Equal(f.history, []sample{{second: 3, rate: 1.5}}) {
		t.Errorf("resumed as %+v", f)
	}
	must(t, f.write([]byte(`{"version":2}`), stateName))
	f.Close()
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "a newer memward") {
		t.Errorf("got %v", err)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const name = "<i>$(x)`y`\"'\n"
	f := open(t, t.TempDir())
	source := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(source, []byte("</pre><i>\n"), 0o666))
	must(t, f.SaveCoverage(Stats{}, name, []finding.Location{{File: source, Line: 1}}, []byte{1}))
	if page, _ := os.ReadFile(f.path("coverage_report.html")); strings.Contains(string(page), "<i>") || !strings.Contains(string(page), "1/1  &lt;/pre&gt;") {
		t.Errorf("the page is %s", page)
	}
	if stats := aflStats(Stats{}, name); strings.ContainsAny(stats, "$`\"'") {
		t.Errorf("the stats are %s", stats)
	}
	if said, err := exec.Command("sh", "-c", "printf %s "+ShellWords(name)).Output(); string(said) != name {
		t.Errorf("a shell reads %q, %v", said, err)
	}
}

func FuzzStoredFiles(f *testing.F) {
	f.Add(`{"version":1,"entries":[{"size":3,"path":"1"}]}`)
	f.Add("1, 0, 0, 1, 0, 0, 5.00%, 0, 0, 0, 10.00, 10, 3\n")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parseState([]byte(text)); err == nil && s.Version != formatVersion {
			t.Errorf("took version %d", s.Version)
		}
		if m, _ := parseMeta([]byte(text)); slices.ContainsFunc(m.Entries, func(p Packed) bool { return p.Size < 0 || p.Size > settings.LongestInput }) {
			t.Errorf("took %+v", m)
		}
		if id, ok := idOf(text); ok && id < 0 {
			t.Errorf("took the id %d", id)
		}
		if once := (&Folder{history: parsePlotData(text)}); len(parsePlotData(once.plotData())) != len(once.history) {
			t.Errorf("%v do not survive being written", once.history)
		}
	})
}
