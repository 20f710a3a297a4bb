package web

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/web/browser"
)

// user works the page in Chromium. Any error on its console, a breach of the policy included, fails the test.
type user struct {
	t   *testing.T
	tab context.Context
}

func visit(t *testing.T, url string) user {
	tab, quit, err := browser.Open(context.WithoutCancel(t.Context()))
	check(t, err)
	messages, done := chromedp.Console(tab), make(chan bool)
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Source != "network" && (message.IsException() || message.Type == "error") {
				t.Errorf("on the console: %s", message)
			}
		}
	}()
	t.Cleanup(func() { quit(); <-done })
	check(t, chromedp.Do(tab, chromedp.Navigate(url)))
	return user{t, tab}
}

// types sends a key with its text, as a keyboard does. chromedp.KeyEvent sends the text apart, where the page cannot cancel it.
func (u user) types(keys string) {
	u.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		events[0].Text = events[1].Text
		for _, event := range []*input.DispatchKeyEventParams{events[0], events[len(events)-1]} {
			_, err := chromedp.Call(u.tab, input.DispatchKeyEvent, *event)
			check(u.t, err)
		}
	}
}

func (u user) runs(script string) {
	u.t.Helper()
	check(u.t, chromedp.Do(u.tab, chromedp.Evaluate[chromedp.Void](script)))
}

func (u user) awaits(condition string) {
	u.t.Helper()
	check(u.t, browser.Await(u.tab, condition))
}

func (u user) sees(selector string, texts ...string) {
	u.t.Helper()
	for _, text := range texts {
		u.awaits(fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.textContent.includes(%q))", selector, text))
	}
}

// tour looks at all that the server and the file have in common.
func (u user) tour() {
	const current = ".line[aria-current=true]"
	u.sees(".row[aria-selected=true]", "use-after-free")
	u.sees(current, "return *cursor;", "read here")
	u.sees(".line .keyword", "return")
	u.sees(".line .comment", markup)
	u.awaits(fmt.Sprintf("[...document.querySelectorAll('.line code')].map(e => e.textContent + '\\n').join('') === %q", bufferSource))
	u.types("p")
	u.sees(current, "released by free")
	u.types("nn")
	u.sees(current, "16 bytes allocated")

	u.sees(".command", "memward repro freed")
	u.sees(".card", "flaky", "it needs two threads", "a generated call")
	u.runs("document.querySelectorAll('summary').forEach(e => e.click())")
	u.sees("pre", "52 41 57 00", "return append(0, 0)", "==1==ERROR "+markup)
	u.sees(".causes", "it is freed too soon", "Free it later")
	u.sees(".tree li li .node[data-tone=chain]", "likeliest cause")
	u.runs("document.querySelector('.node[data-tone=abandoned] button').click()")
	u.sees(current, "it is allocated")

	u.types("j")
	u.sees(".message", markup)
	u.sees("section", "did not reach this line", "the call ran clean", "size = 16")
	u.types("/cursor -leak" + kb.Escape)
	u.sees("#tally", "1 of 2 findings")
	u.sees("h2", "use-after-free")
	u.types("/" + kb.Backspace + kb.Escape)
	u.runs("{ const kinds = document.querySelector('[aria-label=kind]'); kinds.value = 'leak'; kinds.dispatchEvent(new Event('change')) }")
	u.sees("h2", "leak")

	u.types("2")
	u.sees(".chart", "3 at 9 s", "800 at 9 s")
	u.types("3")
	u.sees(".line[data-tone=all]", "int all")
	u.types("nn")
	u.sees(current+"[data-tone=none]", "int none")
	u.types("4")
	u.sees(".figures", "2 MiB", "0.97", "3 h")
	u.awaits("document.querySelector('path.predicted')")
	u.types("5")
	u.sees("td", "no harness", "7,300 inputs")
	u.types("1")
	u.sees("#tally", "1 of 2 findings")

	u.runs("window.before = getComputedStyle(document.body).backgroundColor")
	u.types("t?")
	u.sees("dialog", "Mark a false alarm")
	u.types(kb.Escape)
	u.awaits("getComputedStyle(document.body).backgroundColor !== window.before && !window.ran && !document.querySelector('img, dialog[open]')")
}

func TestServedPage(t *testing.T) {
	x := newFixture(t)
	u := visit(t, x.serve(t, Access{Token: "0123456789 &abcdef"}))
	u.tour()
	u.awaits("!location.href.includes('token')")

	u.types("f" + markup + kb.Enter)
	u.sees("#tally", "0 of 1 finding")
	if _, reasons, _ := x.Findings(t.Context()); reasons["leak"] != markup {
		t.Errorf("the store has %q", reasons)
	}
	u.runs("location.hash = '#findings?state=accepted'")
	u.sees(".accepted", markup)
	u.types("u")
	u.sees("#tally", "0 findings")
	u.runs("location.hash = '#findings?id=leak'")
	u.sees("h2", "leak")

	// The page follows the store.
	x.locked(func() { x.report.Findings = x.report.Findings[:1] })
	u.sees("#tally", "1 finding")
	u.types("4")
	u.sees(".badge", "running")
	x.locked(func() {
		x.series = slices.Clone(x.series)
		x.series[0].Sites = slices.Clone(x.series[0].Sites)
		x.series[0].Sites[0].Points = [][2]float64{{4, 2 << 20}, {6, 5 << 20}}
	})
	u.sees(".figures", "5 MiB")
}

func (x *fixture) save(t *testing.T) string {
	var file strings.Builder
	check(t, WriteFile(&file, x.Project, x.report, x.series))
	return "file://" + x.write(t, "report.html", file.String())
}

func TestSavedPage(t *testing.T) {
	u := visit(t, newFixture(t).save(t))
	u.tour()
	u.awaits("!document.querySelector('article').textContent.includes('False alarm') && performance.getEntriesByType('resource').length === 0")
}

func TestOnlyWhatIsInSightIsDrawn(t *testing.T) {
	const count = 10_000
	x := newFixture(t)
	long := x.write(t, "long.c", strings.Repeat("int a;\n", count))
	x.report.Findings = nil
	for i := range count {
		x.report.Findings = append(x.report.Findings, finding.Finding{
			ID: fmt.Sprint(i), Kind: finding.Leak, Severity: finding.Low, Status: finding.Suspected, Location: finding.Location{File: long, Line: i + 1},
		})
	}
	u := visit(t, x.save(t))
	u.sees("#tally", "10,000 findings")
	u.types("/" + kb.Enter + kb.End)
	u.sees(".row[aria-selected=true]", "long.c:10000")
	u.sees(".line[aria-current=true]", "10000")
	u.awaits("document.querySelectorAll('*').length < 3000")
}

// FuzzHighlight checks that colouring neither loses nor moves any text.
func FuzzHighlight(f *testing.F) {
	for _, seed := range []string{bufferSource, "", "/* open\r\n", `"open\`, "R\"x(a\n)\"b)x\" 1'000 '\\'' #include <a"} {
		f.Add(seed)
	}
	tab, quit, err := browser.Open(context.WithoutCancel(f.Context()))
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(quit)
	f.Fuzz(func(t *testing.T, source string) {
		source = strings.ToValidUTF8(source, "?")
		quoted, _ := json.Marshal(source)
		script := fmt.Sprintf("{ %s; highlight(%s).map(line => line.map(part => part[1]).join('')) }", joinAssets(".js", "highlight"), quoted)
		lines, err := chromedp.Run(tab, chromedp.Evaluate[[]string](script))
		check(t, err)
		if want := strings.Split(strings.TrimSuffix(strings.ReplaceAll(source, "\r\n", "\n"), "\n"), "\n"); !slices.Equal(lines, want) {
			t.Errorf("got %q, want %q", lines, want)
		}
	})
}
