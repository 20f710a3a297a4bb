package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/memward/memward/internal/finding"
)

func at(file string, line, column int, function string) finding.Location {
	return finding.Location{File: file, Line: line, Column: column, Function: function}
}

func sample() finding.Report {
	use := at("/p/src/buf.c", 41, 5, "append_line")
	return finding.Report{
		Schema: finding.Schema,
		Findings: []finding.Finding{{
			ID: "1a", Kind: finding.UseAfterFree, CWE: 416, Severity: finding.High, Status: finding.Suspected,
			Message: "'cursor' points into 'buf->data', which realloc released", Location: use, SourceLine: `    *cursor = '\n';`,
			Trace: []finding.Step{
				{Location: at("/p/src/buf.c", 8, 1, "buffer_new"), Event: finding.Allocated, Message: "16 bytes allocated"},
				{Location: at("/p/src/buf.c", 27, 1, "grow"), Event: finding.Freed, Message: "released by realloc"},
			},
			Evidence: []finding.Evidence{{Tool: "scan", Witness: []finding.Value{{Name: "n", Value: "12"}}}},
		}},
		Suspects: []finding.Access{{
			Location: use, Verdict: finding.Suspect, Instruction: "store i8", Executed: 2, SourceLine: `    *cursor = '\n';`,
			Stacks: [][]finding.Location{{at("/p/main.c", 3, 1, "main"), use}},
		}},
		Stats: finding.Stats{
			Files: finding.FileStats{Analysed: 2, Skipped: 1}, Functions: finding.FunctionStats{Analysed: 9, CutShort: 1},
			Blocks: 30, BlocksReached: 28, SolverQueries: 1, Baselined: 3,
			SkippedFiles:      []finding.Gap{{Location: at("/p/net.c", 0, 0, ""), Reason: "'config.h' not found"}},
			CutShortFunctions: []finding.Gap{{Location: at("/p/main.c", 2, 0, "main"), Reason: "too many paths"}},
		},
	}
}

func show(t *testing.T, r finding.Report, o Options) string {
	t.Helper()
	if o.Dir == "" {
		o.Dir = "/p"
	}
	o.Repository = "/p"
	var out bytes.Buffer
	if err := Write(&out, r, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestText(t *testing.T) {
	const want = `src/buf.c:41:5: use-after-free: 'cursor' points into 'buf->data', which realloc released [CWE-416]
   41 |     *cursor = '\n';
      |     ^
  1. src/buf.c:8   buffer_new  16 bytes allocated
  2. src/buf.c:27  grow        released by realloc
  triggered when n = 12

Accesses not cleared: 1

append_line (src/buf.c)
  src/buf.c:41:5: suspect, executed 2 times: store i8
     41 |     *cursor = '\n';
    via main (main.c:3) > append_line (src/buf.c:41)

Files skipped:
  net.c: 'config.h' not found

Functions cut short:
  main.c:2: main: too many paths

28 of 30 blocks reached; 1 solver call
1 finding (3 baselined); 2 files analysed, 1 skipped; 9 functions analysed, 0 skipped, 1 cut short
`
	if got := show(t, sample(), Options{Format: "text", Verbose: true}); got != want {
		t.Errorf("got:\n%s", got)
	}
	if got := show(t, sample(), Options{Format: "text", Colour: true}); !strings.Contains(got, "\x1b[1;31muse-after-free:\x1b[0m") {
		t.Errorf("no colour in %q", got)
	}
}

func TestCaretCountsCells(t *testing.T) {
	for line, want := range map[string]int{
		"\t@": 8, "ab\t\t@": 16, "/* é */ @": 8, "/* 日本 */@": 10, "e\u0301@": 1, "\x1b@": 1,
		strings.Repeat("x", 5000) + "@" + strings.Repeat("x", 5000): excerptReach + 3,
	} {
		shown, indent := excerpt(line, 1+strings.Index(line, "@"))
		before, _, _ := strings.Cut(shown, "@")
		if indent != want || cells(before) != want || len(shown) > 250 {
			t.Errorf("%.20q: shown as %q with the caret at %d, want %d", line, shown, indent, want)
		}
	}
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	const hostile = "\x1b]0;x\a\u009b\x9b\u202e\r"
	r := sample().WithPaths(func(path string) string { return path + hostile })
	f := &r.Findings[0]
	f.Message, f.SourceLine, f.Trace[0].Message, f.Trace[0].Function = hostile, hostile, hostile, hostile
	f.Evidence[0].Witness[0].Value, r.Suspects[0].Instruction, r.Stats.SkippedFiles[0].Reason = hostile, hostile, hostile
	got := show(t, r, Options{Format: "text", Verbose: true})
	if strings.ContainsAny(got, "\x1b\a\u009b\u202e\r") || strings.IndexByte(got, 0x9b) >= 0 {
		t.Errorf("got %q", got)
	}
}

func TestPaths(t *testing.T) {
	o := Options{Dir: "/p/build", Repository: "/p"}
	for path, want := range map[string]string{"/p/build/a.c": "a.c", "/p/src/a.c": "../src/a.c", "/usr/a.h": "/usr/a.h"} {
		if got := o.Path(path); got != want {
			t.Errorf("Path(%s) = %s, want %s", path, got, want)
		}
	}
}

func TestJSONFollowsThePublishedSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("../../docs/report.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	bare := sample()
	bare.Findings[0].Trace, bare.Findings[0].Evidence = nil, nil
	for _, r := range []finding.Report{sample(), bare, {Schema: finding.Schema}} {
		if err := schema.Validate(decode(t, show(t, r, Options{Format: "json"}))); err != nil {
			t.Error(err)
		}
	}
	bare.Findings[0].Severity = "grave"
	if schema.Validate(decode(t, show(t, bare, Options{Format: "json"}))) == nil {
		t.Error("the schema accepts an unknown severity")
	}
}

func TestSARIFSuitsGitHub(t *testing.T) {
	r := sample()
	odd := r.Findings[0]
	odd.Kind, odd.Message, odd.Evidence = finding.Leak, "a[0] = {1}", nil
	odd.Location, odd.SourceLine = at("/p/a:b/é #1%.c", 2, 10, "f"), "/*𝄞*/ p = q;"
	odd.Trace = []finding.Step{{Location: at("/usr/a b.h", 1, 1, "g"), Event: finding.Lost}}
	r.Findings = append(r.Findings, odd)
	log := decode(t, show(t, r, Options{Format: "sarif", Dir: "/p/build"}))

	const place, flow = ".locations.0.physicalLocation.", ".codeFlows.0.threadFlows.0.locations."
	for path, want := range map[string]string{
		"results.0" + place + "artifactLocation.uri":                            "src/buf.c",
		"results.0" + flow + "1.location.message.text":                          "released by realloc",
		"results.0.partialFingerprints.memwardId/v1":                            "1a",
		"results.0.ruleIndex":                                                   "3",
		"results.1" + place + "artifactLocation.uri":                            "a%3Ab/%C3%A9%20%231%25.c",
		"results.1" + place + "region.startColumn":                              "8",
		"results.1" + flow + "0.location.physicalLocation.artifactLocation.uri": "file:///usr/a%20b.h",
		"results.1.message.text":                                                `a\[0\] = {{1}}`,
		"tool.driver.rules.3.id":                                                "use-after-free",
		"tool.driver.rules.3.properties.tags.2":                                 "external/cwe/cwe-416",
		"tool.driver.rules.3.properties.security-severity":                      "8.1",
		"invocations.0.toolExecutionNotifications.0.message.text":               "Skipped: net.c: 'config.h' not found",
	} {
		if got := lookUp(log, "runs.0."+path); got != want {
			t.Errorf("%s = %s, want %s", path, got, want)
		}
	}
	if got := lookUp(decode(t, show(t, finding.Report{}, Options{Format: "sarif"})), "runs.0.results"); got != "[]" {
		t.Errorf("a clean run has results %s", got)
	}
}

func decode(t *testing.T, text string) (document any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return document
}

func lookUp(document any, path string) string {
	for key := range strings.SplitSeq(path, ".") {
		if index, err := strconv.Atoi(key); err == nil {
			document = document.([]any)[index]
		} else {
			document = document.(map[string]any)[key]
		}
	}
	return fmt.Sprint(document)
}
