package knowledge

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/memward/memward/internal/workspace"
)

func emptyBase(t *testing.T) Base {
	w, err := workspace.Open(t.Context(), t.TempDir(), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close(t.Context()) })
	return Base{w, func(string) {}, func(int, int) {}}
}

func TestSiteIsFetchedPolitely(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	defer other.Close()
	pages := map[string]string{
		"/robots.txt": "User-agent: *\nDisallow: /manual/private\n",
		"/manual/": `<html><title>Manual</title><script>hidden()</script><a href="net/queues.html#top">a</a> <a href="private.html">b</a> <a href="../blog.html">c</a>` +
			`<a href="moved">d</a> <a href="?sort=1">e</a> <a href="` + other.URL + `/manual/">f</a> <a href="./">g</a>`,
		"/manual/net/queues.html": "<html><h1>Queues</h1><p>Call queue_peek &amp; wait.",
	}
	var asked []string
	var last time.Time
	const delay = 20 * time.Millisecond
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if time.Since(last) < delay || r.UserAgent() != "memward" {
			t.Errorf("%s, by %s, after %v", r.URL, r.UserAgent(), time.Since(last))
		}
		if asked, last = append(asked, r.URL.String()), time.Now(); pages[r.URL.Path] == "" {
			http.Redirect(w, r, other.URL+"/manual/", http.StatusFound)
		}
		fmt.Fprint(w, pages[r.URL.Path])
	}))
	defer server.Close()

	base, site := emptyBase(t), Site{server.URL + "/manual/", delay, 10}
	added, err := base.IndexSite(t.Context(), site, Tags{Version: "2.4"})
	if want := []string{"/robots.txt", "/manual/", "/manual/net/queues.html", "/manual/moved"}; err != nil || added != 2 || !slices.Equal(asked, want) {
		t.Fatalf("%d added, after %q: %v", added, asked, err)
	}
	if records, _ := base.List(t.Context()); fmt.Sprint(records[1].Title, records[1].Subsystem, records[1].Version) != "Queuesnet2.4" {
		t.Errorf("%+v", records)
	}
	time.Sleep(delay)
	if added, err := base.IndexSite(t.Context(), site, Tags{Version: "2.4"}); added != 0 || err != nil {
		t.Errorf("%d were added again: %v", added, err)
	}
	time.Sleep(delay)
	if _, err := base.IndexSite(t.Context(), Site{server.URL + "/manual/private.html", delay, 10}, Tags{}); err == nil || !strings.Contains(err.Error(), "does not allow") {
		t.Error(err)
	}
}

func FuzzTexts(f *testing.F) {
	f.Add("<title>A</title><h1>B</h1><script>c</script><a href=d>e</a>")
	f.Add("Title\n=====\n\ntext\n# Other\n")
	f.Add("\x00a\n\ndiff --git a/x.c b/x.c\n--- a/x.c\n+++ b/x.c\n@@ -1 +1 @@ int f(void)\n-a\n+b\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, k := range append(sections("page", "", readPage(strings.NewReader(text)).text, Tags{}), sections("file", "", text, Tags{})...) {
			if precedentOf(k).Analysis == "" {
				t.Errorf("an empty section: %s", k.Summary)
			}
		}
		c := new(commit)
		if readDiffs(bufio.NewReader(strings.NewReader(text)), map[string]*commit{"a": c}); len(c.Functions) > 0 && len(c.Files) == 0 {
			t.Errorf("%+v", c)
		}
	})
}
