package web

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/watch"
)

//go:embed assets
var assets embed.FS

// mostEmbedded bounds the source in one file.
const mostEmbedded = 48 << 20

func joinAssets(extension string, names ...string) string {
	var all strings.Builder
	for _, name := range names {
		content, err := assets.ReadFile("assets/" + name + extension)
		if err != nil {
			panic(err)
		}
		all.Write(content)
	}
	return all.String()
}

// newPage gives the page, and a policy that lets only its own script and style run. The scripts share one scope.
// answers is JSON that stands in for a server, or empty.
func newPage(answers []byte) (page, policy string) {
	script := joinAssets(".js", "dom", "format", "api", "route", "highlight", "source", "chart", "list", "evidence", "explanation",
		"acceptance", "detail", "findings", "fuzzing", "coverage", "memory", "summary", "main")
	style := joinAssets(".css", "theme", "layout", "findings", "source", "chart")
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return base64.StdEncoding.EncodeToString(sum[:])
	}
	connect := "'self'"
	if answers != nil {
		connect = "'none'"
	}
	policy = fmt.Sprintf("default-src 'none'; script-src 'sha256-%s'; style-src 'sha256-%s'; img-src data:; connect-src %s; "+
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'", hash(script), hash(style), connect)
	parts := strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script, "{{answers}}", string(answers))
	return parts.Replace(joinAssets(".html", "page")), policy
}

// WriteFile writes the dashboard as one HTML file, which needs no server and changes nothing.
func WriteFile(w io.Writer, p Project, r finding.Report, series []watch.Series) error {
	s := newSnapshot(p, "", r, nil)
	fuzzing, covered := s.fuzzing()
	stills := p.watches(series, time.Now())
	for i := range stills.Watches {
		stills.Watches[i].IsRunning = false
	}
	answers := map[string]any{"overview": s.overview(), "findings": s.list(), "fuzzing": fuzzing, "watches": stills}
	for id, f := range s.byID {
		answers["findings/"+id] = s.detail(f)
	}
	for name := range s.files.inputs {
		if dump, err := s.input(name); err == nil {
			answers["input?path="+name] = dump
		}
	}
	room := mostEmbedded
	embed := func(source sourceText, err error) {
		if key := "source?path=" + source.Path; err == nil && answers[key] == nil && len(source.Text) <= room {
			answers[key], room = source, room-len(source.Text)
		}
	}
	for _, name := range s.files.inOrder {
		embed(s.source(name))
	}
	for _, name := range slices.Sorted(maps.Keys(covered)) {
		embed(readSource(name, covered[name], p.Root))
	}
	// Marshal escapes '<', so no text can end the element that holds it.
	data, err := json.Marshal(answers)
	if err != nil {
		return err
	}
	page, _ := newPage(data)
	_, err = io.WriteString(w, page)
	return err
}
