package web

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/watch"
)

const (
	markup = `</script><img src=x onerror="window.ran=1">`
	secret = "a-secret-that-is-never-shown"

	bufferSource = `#include <stdlib.h>
/* Two lines of comment,
   with "quotes" and ` + markup + ` */
int append(char *data, size_t size) {
    char *cursor = malloc(16);
    free(cursor);
    return *cursor; // "it's gone"
}
`
)

// fixture is a project with a little of everything, and its Store.
type fixture struct {
	Project
	mutex   sync.Mutex
	report  finding.Report
	reasons map[string]string
	series  []watch.Series
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (x *fixture) write(t *testing.T, name, content string) string {
	path := filepath.Join(x.Root, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

func newFixture(t *testing.T) *fixture {
	root := filepath.Join(t.TempDir(), "notes")
	x := &fixture{
		Project: Project{Root: root, Workspace: root + "/.memward", Baseline: root + "/baseline.json", Version: "1.0"},
		reasons: map[string]string{},
	}
	source := x.write(t, "src/buffer.c", bufferSource)
	at := func(line int) finding.Location { return finding.Location{File: source, Line: line, Function: "append"} }
	x.write(t, "out/plot_data", "1, 0, 0, 2, 0, 0, 10.00%, 0, 0, 1, 900.00, 900, 2\n9, 0, 0, 5, 0, 0, 50.00%, 1, 0, 1, 800.00, 7300, 3\n")
	x.write(t, "out/coverage.json", fmt.Sprintf(`{"version": 1, "files": [{"path": %q, "reached": 3, "all": 5, "lines": [[1, 2, 2], [2, 1, 2], [3, 0, 1]]}]}`,
		x.write(t, "src/covered.c", "int all;\nint some;\nint none;\n")))
	taint := func(id, parent, line int, explain, abandoned string) finding.TaintStep {
		return finding.TaintStep{ID: id, Parent: parent, FileName: source, Line: line, VariableName: "cursor", CurrentFunction: "append", Explain: explain, Abandoned: abandoned}
	}
	x.report.Findings = []finding.Finding{{
		ID: "leak", Kind: finding.Leak, CWE: 401, Severity: finding.Low, Status: finding.Suspected, Message: markup, Location: at(5),
		Evidence: []finding.Evidence{{Tool: "scan", Witness: []finding.Value{{Name: "size", Value: "16"}}}},
		Pursuit:  &finding.Pursuit{Fuzzer: finding.NotReached, Nearest: at(4), Call: "the call ran clean"},
	}, {
		ID: "freed", Kind: finding.UseAfterFree, CWE: 416, Severity: finding.High, Status: finding.Confirmed, Message: "'cursor' was freed", Location: at(7),
		Trace: []finding.Step{
			{Location: at(5), Event: finding.Allocated, Message: "16 bytes allocated"},
			{Location: at(6), Event: finding.Freed, Message: "released by free"},
			{Location: at(7), Event: finding.Failed, Message: "read here"},
		},
		Evidence: []finding.Evidence{
			{Tool: "fuzz", Count: 3, Flaky: true, Note: "it needs two threads", Input: x.write(t, "out/crashes/id_0", "RAW\x00"), Report: "==1==ERROR " + markup},
			{Tool: "confirm", Reproduce: "memward repro freed", Driver: x.write(t, ".memward/calls/freed.c", "int main(void) { return append(0, 0); }\n")},
		},
		Causes: []finding.Cause{{Location: at(6), Reason: "it is freed too soon", Fix: "Free it later", Step: 2}},
		Explanation: &finding.Explanation{
			Start: finding.Start{Summary: "a read of freed memory", Hypotheses: []string{"an early free"}}, Object: finding.Object{Location: at(7), Expression: "cursor"},
			RootCause: &finding.Cause{Location: at(6), Step: 2},
			Taint:     []finding.TaintStep{taint(1, 0, 7, "it is read", ""), taint(2, 1, 6, "it is freed", ""), taint(3, 1, 5, "it is allocated", "the block is sound")},
		},
	}}
	x.report.Stats = finding.Stats{
		Stages: []finding.Stage{{Name: "scan", Seconds: 2}, {Name: "fuzz", Seconds: 9, Fault: "no harness"}},
		Runs:   []finding.Run{{Command: "./notes @@", Fuzzing: &finding.Fuzzing{Executions: 7300, Edges: 5, EdgesReached: 3, Folder: root + "/out"}}},
	}
	x.series = []watch.Series{{Version: 1, ID: "w", Subject: "./server", Started: time.Now(), Expires: time.Now().Add(time.Hour), Seconds: 4, Sites: []watch.SiteSeries{{
		ID: "s", Calls: []finding.Location{at(5)}, State: "leak", Probability: 0.97, BytesPerHour: 1 << 30, SecondsToLimit: new(int64(10800)),
		Points: [][2]float64{{2, 1 << 20}, {4, 2 << 20}},
	}}}}
	return x
}

// serve gives the server's URL.
func (x *fixture) serve(t *testing.T, access Access) string {
	access.Address = "127.0.0.1:0"
	server, err := Listen(t.Context(), access, x.Project, x)
	check(t, err)
	ended := make(chan error)
	go func() { ended <- server.Serve(t.Context()) }()
	t.Cleanup(func() { check(t, <-ended) })
	return server.URL
}

func (x *fixture) locked(work func()) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	work()
}

func (x *fixture) Revision(context.Context) (revision string, _ error) {
	x.locked(func() { revision = fmt.Sprint(len(x.report.Findings), x.reasons) })
	return revision, nil
}

func (x *fixture) Findings(context.Context) (r finding.Report, reasons map[string]string, _ error) {
	x.locked(func() { r, reasons = x.report, maps.Clone(x.reasons) })
	return r, reasons, nil
}

func (x *fixture) Accept(_ context.Context, id, reason string) error {
	x.locked(func() { x.reasons[id] = reason })
	return nil
}

func (x *fixture) Reopen(id string) error {
	x.locked(func() { delete(x.reasons, id) })
	return nil
}

func (x *fixture) Watches() (series []watch.Series) {
	x.locked(func() { series = x.series })
	return series
}
