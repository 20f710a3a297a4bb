package fleetcli

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/bench/synth"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fleet/loopback"
	"github.com/memward/memward/internal/fleet/store"
)

func TestFleet(t *testing.T) {
	l := newLab(t)
	t.Run("a scan on workers equals a local one", l.scans)
	t.Run("the bucket is a shared cache", l.shares)
	t.Run("a job outlasts workers, its submitter and both servers", l.endures)
	t.Run("a cancelled job keeps its finds", l.cancels)
	t.Run("a target takes its libraries and files along", l.ships)
	t.Run("mistakes are named", l.refuses)
}

func generated(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "generated")
	if err := os.MkdirAll(filepath.Join(dir, ".memward"), 0o777); err != nil {
		t.Fatal(err)
	}
	const cycle = "int odd(char *p, int n);\nint even(char *p, int n) { return n ? odd(p, n - 1) : *p; }\nint odd(char *p, int n) { return n ? even(p, n - 1) : 0; }\n"
	if err := os.WriteFile(filepath.Join(dir, "a.c"), []byte(synth.Generate(synth.Shape{Seed: 1, Functions: 40, Depth: 4, Aliases: 2, BugEvery: 5}).Source+cycle), 0o666); err != nil {
		t.Fatal(err)
	}
	return dir
}

func (l *lab) scans(t *testing.T) {
	dir := generated(t)
	local := l.start(t, dir, "memward", "scan", "--fresh", "--format", "json", "a.c").exits(1)
	first, second := l.worker(t, "scans"), l.worker(t, "scans")
	scan := l.start(t, dir, "memward-fleet", "scan", "--fresh", "--queue", "scans", "--format", "json", "a.c")
	if remote := scan.exits(1); remote != local {
		t.Errorf("the fleet's report is:\n%s\nand the local one:\n%s", remote, local)
	}
	matches(t, scan.said(), `0 functions were analysed on this machine`)
	matches(t, first.said()+second.said(), `analyse 2 took`)
}

func (l *lab) shares(t *testing.T) {
	t.Setenv("TEMPORAL_ADDRESS", "")
	scan := func(flags ...string) *process {
		p := l.start(t, project(t, "../../../examples/notes"), slices.Concat([]string{"memward-fleet", "scan", "--build", "make -B"}, flags)...)
		matches(t, p.exits(1), `4 findings`)
		return p
	}
	before := stored(t, "")
	t.Setenv("AWS_ACCESS_KEY_ID", loopback.Reader)
	t.Setenv("AWS_SECRET_ACCESS_KEY", loopback.Reader)
	matches(t, scan("--read-only").said(), `18 functions were analysed on this machine`)
	matches(t, scan().said(), `the summaries are not shared`)
	if after := stored(t, ""); !slices.Equal(before, after) {
		t.Errorf("a reader has changed the bucket: %q", after)
	}
	t.Setenv("AWS_ACCESS_KEY_ID", loopback.Writer)
	t.Setenv("AWS_SECRET_ACCESS_KEY", loopback.Writer)
	scan()
	matches(t, scan("--read-only").said(), ` 0 functions were analysed on this machine`)

	// A folder serves too, and a damaged file in it is only a miss.
	folder := t.TempDir()
	scan("--bucket", folder)
	files, _ := filepath.Glob(folder + "/*/files/*")
	if len(files) != 1 || os.WriteFile(files[0], []byte("damaged"), 0o666) != nil {
		t.Fatalf("the folder has %q", files)
	}
	matches(t, scan("--bucket", folder).said(), `does not have its hash(?s:.*)18 functions were analysed`)
	matches(t, scan("--bucket", folder).said(), ` 0 functions were analysed`)
}

func checkOf(name, time string) []string {
	return []string{"memward-fleet", "check", "--queue", name, "--project", name, "--format", "json", "--build", "make", "-s", "samples", "--time", time, "--", "./notes", "todo", "@@"}
}

func (l *lab) endures(t *testing.T) {
	dir, command := project(t, "../../../examples/notes"), checkOf("endures", "45s")
	doomed := l.worker(t, "endures")
	submitter := l.start(t, dir, command...)
	id := submitter.await(`started the job (\S+)`)[1]
	submitter.kill()
	eventually(t, "a crash", func() bool { return len(stored(t, "jobs/%s/crashes/", id)) > 0 })
	l.worker(t, "endures")
	doomed.kill()
	submitter = l.start(t, dir, command...)
	submitter.await(`going on with the job ` + id)
	before := stored(t, "")
	for _, server := range []*loopback.Server{l.S3, l.Temporal} {
		if server.Kill(); server.Start(t.Context()) != nil {
			t.Fatal("a server did not start again")
		}
	}
	var report finding.Report
	if err := json.Unmarshal([]byte(submitter.exits(1)), &report); err != nil {
		t.Fatal(err)
	}
	if slices.ContainsFunc(report.Stats.Stages, func(s finding.Stage) bool { return s.Fault != "" }) {
		t.Errorf("the stages are %+v", report.Stats.Stages)
	}
	matches(t, strings.Join(stored(t, "jobs/%s/crashes/", id), "\n"), `/triaged/use-after-free`)
	var fuzzed []finding.Kind
	for _, f := range report.Findings {
		if slices.ContainsFunc(f.Evidence, func(e finding.Evidence) bool { return e.Tool == "fuzz" && e.Reproduce != "" }) && f.Status == finding.Confirmed {
			fuzzed = append(fuzzed, f.Kind)
		}
	}
	if !slices.Equal(fuzzed, []finding.Kind{finding.UseAfterFree, finding.Leak}) {
		t.Errorf("the fleet has confirmed %q", fuzzed)
	}
	matches(t, l.start(t, dir, "memward-fleet", "status", id).exits(0), `is completed\n  notes-\w+: [1-9]\d* executions`)
	matches(t, l.start(t, dir, "memward", "report").exits(1), `== 3 confirmed ==`)

	after := stored(t, "")
	for _, key := range before {
		if !slices.Contains(after, key) {
			t.Errorf("%s is lost", key)
		}
	}
	queue := countContents(t, dir+"/.memward/fuzz/*/queue/*")
	for _, key := range stored(t, "projects/endures/corpus/") {
		if _, hash := store.Split(key); queue[hash] != 1 {
			t.Errorf("the workspace has %s %d times", key, queue[hash])
		}
	}
	bugs := map[string]bool{}
	for _, key := range stored(t, "jobs/%s/crashes/", id) {
		name, _ := store.Split(filepath.Base(key))
		bugs[name] = true
	}
	if crashes, _ := filepath.Glob(dir + "/.memward/fuzz/*/crashes/*.report.txt"); len(crashes) != len(bugs) {
		t.Errorf("the workspace has %q, and the bucket %v", crashes, bugs)
	}
}

func countContents(t *testing.T, pattern string) map[string]int {
	counts := map[string]int{}
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		counts[store.Hash(data)]++
	}
	return counts
}

func (l *lab) cancels(t *testing.T) {
	dir := project(t, "../../../examples/notes")
	submitter := l.start(t, dir, checkOf("cancels", "1h")...)
	id := submitter.await(`started the job (\S+)`)[1]
	submitter.await(`no worker is on the queue cancels`)
	matches(t, l.start(t, dir, "memward-fleet", "status", id).exits(0), `is running: waiting for a worker`)
	l.worker(t, "cancels")
	eventually(t, "a use after free", func() bool {
		return strings.Contains(strings.Join(stored(t, "jobs/%s/crashes/", id), ""), "use-after-free")
	})
	matches(t, l.start(t, dir, "memward-fleet", "status").exits(0), id+`, started .*, is running: fuzzing on 1 worker for 59m`)
	l.start(t, dir, "memward-fleet", "cancel", id).exits(0)
	matches(t, submitter.exits(1), `"tool": "fuzz"(?s:.*)"fault": "the job `+id+` was cancelled"`)
	if len(stored(t, "projects/cancels/corpus/")) < 2 {
		t.Error("the round's finds were not stored")
	}
	again := l.start(t, dir, "memward-fleet", "cancel", id)
	again.exits(2)
	matches(t, again.said(), `is not running: it is cancelled`)
}

func (l *lab) ships(t *testing.T) {
	dir := project(t, "testdata/shared")
	submitter := l.start(t, dir, "memward-fleet", "check", "--queue", "ships", "--build", "make", "--time", "4s", "--format", "json")
	submitter.await("started the job")
	// A worker on another machine does not have the submitter's copy.
	copied, err := filepath.EvalSymlinks(dir + "/.memward/build/tree")
	if err = errors.Join(err, os.Rename(copied, copied+".hidden")); err != nil {
		t.Fatal(err)
	}
	submitter.kill()
	worker := l.worker(t, "ships")
	worker.await(`triage 0 took`)
	if err := os.Rename(copied+".hidden", copied); err != nil {
		t.Fatal(err)
	}
	report := l.start(t, dir, submitter.args...).exits(1)
	matches(t, report, `"file": "lib/parse.c"(?s:.*)"tool": "fuzz"`)
	if strings.Contains(report, `"fault"`) {
		t.Error(report)
	}
}

func (l *lab) refuses(t *testing.T) {
	dir := project(t, "../../../examples/notes")
	for complaint, args := range map[string][]string{
		`there is no job 'none'`:             {"status", "none"},
		`the scheme 'ftp' is not known`:      {"worker", "--bucket", "ftp://x"},
		`--project: cannot use '\.\./other'`: {"scan", "--project", "../other", "main.c"},
		`--read-only cannot be combined`:     {"scan", "--read-only", "--temporal", os.Getenv("TEMPORAL_ADDRESS"), "main.c"},
	} {
		p := l.start(t, dir, append([]string{"memward-fleet"}, args...)...)
		p.exits(2)
		matches(t, p.said(), complaint)
	}
	// The workers have another bucket, so the submitter does the work.
	l.worker(t, "refuses")
	p := l.start(t, dir, "memward-fleet", "scan", "--queue", "refuses", "--bucket", t.TempDir(), "--build", "make -B")
	matches(t, p.exits(1), `4 findings`)
	matches(t, p.said(), `this machine does the rest of the scan: a worker's --bucket is not the submitter's`)
}
