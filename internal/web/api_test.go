package web

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/memward/memward/internal/finding"
)

func call(t *testing.T, method, address, body string, headers ...string) (status int, text string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	check(t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	check(t, err)
	return response.StatusCode, string(content)
}

func validate(t *testing.T, schemaAt string, value any) {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("../../docs/" + schemaAt)
	check(t, err)
	check(t, schema.Validate(value))
}

func TestAnswersFollowTheDescription(t *testing.T) {
	base := newFixture(t).serve(t, Access{}) + "api/v1/"
	var tried []string
	for _, c := range []struct {
		endpoint, path, body string
		status               int
		has, lacks           string
	}{
		{"GET overview", "overview", "", 200, `"folder":"out"`, ""},
		{"GET findings", "findings", "", 200, `[{"id":"freed"`, ""},
		{"GET findings", "findings?tool=scan&severity=low&severity=high", "", 200, `"id":"leak"`, `"freed"`},
		{"GET findings", "findings?kinds=leak", "", 400, "no filter 'kinds'", ""},
		{"GET findings/{id}", "findings/freed", "", 200, `"file_name":"src/buffer.c"`, ""},
		{"GET findings/{id}", "findings/other", "", 404, "no finding", ""},
		{"PUT findings/{id}/acceptance", "findings/leak/acceptance", `{"reason": " "}`, 400, "needs a reason", ""},
		{"PUT findings/{id}/acceptance", "findings/other/acceptance", `{"reason": "a"}`, 404, "no finding", ""},
		{"PUT findings/{id}/acceptance", "findings/leak/acceptance", `{"reason": "an arena"}`, 200, `"accepted":{"reason":"an arena"}`, ""},
		{"GET findings", "findings?accepted=false", "", 200, `"freed"`, `"leak"`},
		{"DELETE findings/{id}/acceptance", "findings/leak/acceptance", "", 200, `"id":"leak"`, "an arena"},
		{"GET source", "source?path=src/buffer.c", "", 200, "malloc(16)", ""},
		{"GET source", "source?path=src/covered.c", "", 200, "int some", ""},
		{"GET source", "source?path=.memward/calls/freed.c", "", 200, "int main", ""},
		{"GET source", "source", "", 404, "missing", ""},
		{"GET input", "input?path=out/crashes/id_0", "", 200, "52 41 57 00", ""},
		{"GET input", "input?path=src/buffer.c", "", 404, "missing", ""},
		{"GET fuzzing", "fuzzing", "", 200, `"per_second":800`, "fault"},
		{"GET watches", "watches", "", 200, `"running":true`, ""},
		{"GET openapi.json", "openapi.json", "", 200, `"openapi":"3.1`, ""},
	} {
		method, pattern, _ := strings.Cut(c.endpoint, " ")
		status, text := call(t, method, base+c.path, c.body)
		if status != c.status || !strings.Contains(text, c.has) || c.lacks != "" && strings.Contains(text, c.lacks) {
			t.Fatalf("%s %s: %d %s", method, c.path, status, text)
		}
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		check(t, err)
		validate(t, "openapi.json#/paths/~1"+url.PathEscape(strings.ReplaceAll(pattern, "/", "~1"))+"/"+strings.ToLower(method)+
			"/responses/"+strconv.Itoa(status)+"/content/application~1json/schema", value)
		for field, part := range value.(map[string]any) {
			if field == "finding" || field == "stats" {
				validate(t, "report.schema.json#/$defs/"+field, part)
			}
		}
		tried = append(tried, c.endpoint)
	}

	var description struct{ Paths map[string]map[string]any }
	check(t, json.Unmarshal([]byte(openAPI), &description))
	var described []string
	for path, methods := range description.Paths {
		for method := range methods {
			described = append(described, strings.ToUpper(method)+" "+path[1:])
		}
	}
	slices.Sort(described)
	slices.Sort(tried)
	if served := slices.Sorted(maps.Keys(new(api).endpoints())); !slices.Equal(served, described) || !slices.Equal(served, slices.Compact(tried)) {
		t.Errorf("served %q\ndescribed %q\ntried %q", served, described, tried)
	}
}

func TestOnlyNamedFilesOfTheProjectAreShown(t *testing.T) {
	x := newFixture(t)
	link := func(name, target string) string {
		check(t, os.Symlink(target, filepath.Join(x.Root, name)))
		return filepath.Join(x.Root, name)
	}
	outside, pipe := x.write(t, "../outside.c", secret), filepath.Join(x.Root, "pipe.c")
	check(t, syscall.Mkfifo(pipe, 0o666))
	x.write(t, "relative.c", secret)
	refused := []string{
		outside, x.Root + "/src/../../outside.c", x.write(t, "../notes-old/a.c", secret), x.write(t, ".env", secret), x.write(t, ".git/config", secret),
		x.write(t, ".memward/.hidden", secret), link("out.c", outside), link("env.c", ".env"), link("up", "..") + "/outside.c", pipe, x.Root + "/src", "relative.c",
	}
	for _, path := range refused {
		x.report.Findings = append(x.report.Findings, finding.Finding{
			ID: path, Location: finding.Location{File: path}, SourceLine: secret, Evidence: []finding.Evidence{{Input: path, Driver: path}},
		})
	}
	// Only a generated call may be in the workspace, and source is text.
	for _, path := range []string{x.write(t, ".memward/memward.db", secret), x.write(t, "program", secret+"\x00")} {
		x.report.Findings, refused = append(x.report.Findings, finding.Finding{ID: path, Location: finding.Location{File: path}}), append(refused, path)
	}
	x.write(t, "out/coverage.json", `{"version": 1, "files": [{"path": "`+outside+`", "all": 1, "lines": [[1, 0, 1]]}]}`)
	base := x.serve(t, Access{})
	for _, path := range append(refused, x.write(t, "src/unnamed.c", secret), "../outside.c") {
		for _, endpoint := range []string{"source", "input"} {
			if status, text := call(t, "GET", base+"api/v1/"+endpoint+"?path="+url.QueryEscape(x.name(path)), ""); status != http.StatusNotFound {
				t.Errorf("%s of %s: %d %s", endpoint, path, status, text)
			}
		}
	}
	var file strings.Builder
	check(t, WriteFile(&file, x.Project, x.report, nil))
	if text := file.String(); strings.Contains(text, secret[:12]) || !strings.Contains(text, "malloc(16)") || strings.Contains(text, markup) {
		t.Error("the file has a secret or markup, or lacks the source")
	}
}

func TestHostOriginAndToken(t *testing.T) {
	const token = "0123456789abcdef"
	x := newFixture(t)
	open := x.serve(t, Access{})
	guarded, _, _ := strings.Cut(x.serve(t, Access{Token: token, Hosts: []string{"Build.test"}}), "#")
	for _, c := range []struct {
		base    string
		status  int
		headers []string
	}{
		{open, 200, []string{"Origin", strings.TrimSuffix(open, "/"), "Sec-Fetch-Site", "same-origin"}},
		{open, 200, []string{"Host", "localhost:9"}},
		{open, 200, []string{"Host", "[::1]:9"}},
		{open, 403, []string{"Host", "other.test"}},
		{open, 403, []string{"Host", "localhost.other.test"}},
		{open, 403, []string{"Origin", "http://other.test"}},
		{open, 403, []string{"Origin", "http://127.0.0.1:9"}},
		{open, 403, []string{"Origin", "null"}},
		{open, 403, []string{"Sec-Fetch-Site", "cross-site"}},
		{guarded, 401, nil},
		{guarded, 401, []string{"Authorization", "Bearer wrong"}},
		{guarded, 200, []string{"Authorization", "Bearer " + token, "Host", "build.test:80"}},
		{guarded, 403, []string{"Authorization", "Bearer " + token, "Host", "other.test"}},
	} {
		status, text := call(t, "PUT", c.base+"api/v1/findings/leak/acceptance", `{"reason": "a"}`, c.headers...)
		if _, reasons, _ := x.Findings(t.Context()); status != c.status || (len(reasons) > 0) != (status == http.StatusOK) {
			t.Errorf("%q: %d %s, and accepted: %v", c.headers, status, text, reasons)
		}
		check(t, x.Reopen("leak"))
	}
}

func TestTokenIsMadeOffLoopback(t *testing.T) {
	for address, needsOne := range map[string]bool{"127.0.0.1": false, "::1": false, "0.0.0.0": true, "::": true, "192.0.2.1": true} {
		if access, err := new(Access).at(netip.MustParseAddr(address)); err != nil || (len(access.Token) >= shortestToken) != needsOne {
			t.Errorf("%s: %q, %v", address, access.Token, err)
		}
	}
}

func FuzzParseReason(f *testing.F) {
	f.Add(`{"reason": " an arena "}`)
	f.Add(`{"reason": "` + strings.Repeat("é", longestReason+1) + `"}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, body string) {
		reason, err := parseReason(strings.NewReader(body))
		if err == nil && (strings.TrimSpace(reason) == "" || !utf8.ValidString(reason) || utf8.RuneCountInString(reason) > longestReason) {
			t.Errorf("accepted %q", reason)
		}
	})
}
