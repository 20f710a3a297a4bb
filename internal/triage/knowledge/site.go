package knowledge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/temoto/robotstxt"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/workspace"
)

const agent = "memward"

// Site is the pages at and under an address.
type Site struct {
	URL string
	// Delay is the least time between two requests. robots.txt may ask for more.
	Delay     time.Duration
	MostPages int
}

type crawler struct {
	Site
	start   *url.URL
	client  http.Client
	robots  *robotstxt.RobotsData
	askedAt time.Time
}

// IndexSite fetches one page at a time, as robots.txt allows, and learns those that have changed. It never leaves the
// host, nor the folder of the first page.
func (b Base) IndexSite(ctx context.Context, s Site, tags Tags) (added int, err error) {
	c, err := newCrawler(ctx, s)
	if err != nil {
		return 0, err
	}
	marks, err := b.Marks(ctx)
	waiting, isSeen := []*url.URL{c.start}, map[string]bool{c.start.String(): true}
	for done := 0; done < len(waiting) && err == nil; done++ {
		if b.Progress(done, min(len(waiting), s.MostPages)); done == s.MostPages {
			b.Warn(fmt.Sprintf("stopped after %d pages of %s\n  For more, raise --max-pages", done, c.start.Host))
			break
		}
		address := waiting[done]
		p, failure := c.fetch(ctx, address)
		if failure != nil && (done == 0 || errors.Is(failure, errBusy) || ctx.Err() != nil) {
			return added, fmt.Errorf("cannot fetch %s: %w", address.Redacted(), failure)
		} else if failure != nil {
			b.Warn(fmt.Sprintf("cannot fetch %s: %v", address.Redacted(), failure))
		}
		for _, link := range p.links {
			if next, isInside := c.resolve(address, link); isInside && !isSeen[next.String()] && len(waiting) <= s.MostPages {
				waiting, isSeen[next.String()] = append(waiting, next), true
			} else if done == 0 && p.isRedirect && !isInside {
				return 0, fmt.Errorf("%s leads to %s\n  Name that address, if it is the one to index", address.Redacted(), link)
			}
		}
		name := *address
		name.User = nil
		if o := (workspace.Origin{Name: name.String(), Mark: finding.Digest(p.text, fmt.Sprint(tags)), Replaces: true}); p.text != "" && marks[o.Name] != o.Mark {
			var count int
			o.Records = sections(o.Name, strings.TrimPrefix(address.Path, c.folder()), p.text, tags)
			count, err = b.Learn(ctx, o)
			added += count
		}
	}
	return added, err
}

func newCrawler(ctx context.Context, s Site) (c *crawler, err error) {
	c = &crawler{Site: s, client: http.Client{Timeout: 30 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
	if c.start, err = url.Parse(strings.TrimSpace(s.URL)); err != nil || c.start.Host == "" || c.start.Scheme != "http" && c.start.Scheme != "https" {
		return nil, fmt.Errorf("'%s' is not a web address\n  Give one that starts with https:// or http://", s.URL)
	}
	c.start.Path, c.start.Fragment = cmp.Or(c.start.Path, "/"), ""
	response, content, err := c.get(ctx, c.start.ResolveReference(&url.URL{Path: "/robots.txt"}))
	if err == nil {
		// A redirect is not followed, and so is as good as no file.
		status := map[bool]int{true: http.StatusNotFound, false: response.StatusCode}[response.StatusCode/100 == 3]
		c.robots, err = robotstxt.FromStatusAndBytes(status, content)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot fetch the robots.txt of %s: %w", c.start.Host, err)
	}
	c.Delay = max(c.Delay, c.robots.FindGroup(agent).CrawlDelay)
	if !c.robots.TestAgent(c.start.RequestURI(), agent) {
		return nil, fmt.Errorf("the robots.txt of %s does not allow %s\n  Save the pages yourself, and index them with --docs", c.start.Host, c.start.Path)
	}
	return c, nil
}

func (c *crawler) folder() string { return c.start.Path[:strings.LastIndexByte(c.start.Path, '/')+1] }

func (c *crawler) resolve(from *url.URL, link string) (*url.URL, bool) {
	next, err := from.Parse(strings.TrimSpace(link))
	if err != nil {
		return nil, false
	}
	next.Fragment = ""
	return next, next.Scheme == c.start.Scheme && next.Host == c.start.Host && strings.HasPrefix(next.Path, c.folder()) && !strings.Contains(next.Path, "/../") &&
		next.RawQuery == "" && c.robots.TestAgent(next.RequestURI(), agent)
}

var errBusy = errors.New("the site asks for no more requests now\n  What was fetched is kept. Try again later, with a longer --delay")

func (c *crawler) get(ctx context.Context, address *url.URL) (*http.Response, []byte, error) {
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(c.askedAt.Add(c.Delay))):
	}
	defer func() { c.askedAt = time.Now() }()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("User-Agent", agent)
	response, err := c.client.Do(request)
	if failure, is := errors.AsType[*url.Error](err); is {
		return nil, nil, failure.Err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable {
		return nil, nil, errBusy
	}
	if kind := response.Header.Get("Content-Type"); !strings.HasPrefix(kind, "text/") && !strings.Contains(kind, "html") && address.Path != "/robots.txt" {
		return response, nil, nil
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, largestText))
	return response, content, err
}

// page has its headings marked as in Markdown.
type page struct {
	text       string
	links      []string
	isRedirect bool
}

func (c *crawler) fetch(ctx context.Context, address *url.URL) (page, error) {
	response, content, err := c.get(ctx, address)
	switch {
	case err != nil:
		return page{}, err
	case response.StatusCode/100 == 3:
		return page{links: []string{response.Header.Get("Location")}, isRedirect: true}, nil
	case response.StatusCode != http.StatusOK:
		return page{}, fmt.Errorf("it answered %d", response.StatusCode)
	case len(content) == 0 || !strings.Contains(response.Header.Get("Content-Type"), "html"):
		return page{text: string(content)}, nil
	}
	text, err := charset.NewReader(bytes.NewReader(content), response.Header.Get("Content-Type"))
	if err != nil {
		return page{}, err
	}
	return readPage(text), nil
}

func readPage(in io.Reader) (p page) {
	var text strings.Builder
	var rules string
	// hiddenBy is the element whose text is left out.
	for tokens, hiddenBy := html.NewTokenizer(in), ""; tokens.Next() != html.ErrorToken; {
		t, attributes := tokens.Token(), map[string]string{}
		for _, a := range t.Attr {
			attributes[a.Key] = a.Val
		}
		isAny := func(names string) bool {
			return t.Type != html.TextToken && slices.Contains(strings.Fields(names), t.Data)
		}
		switch {
		case isAny("a") && attributes["href"] != "" && !strings.Contains(attributes["rel"], "nofollow"):
			p.links = append(p.links, attributes["href"])
		case isAny("meta") && strings.EqualFold(attributes["name"], "robots"):
			rules += strings.ToLower(attributes["content"])
		case hiddenBy != "":
			hiddenBy = map[bool]string{false: hiddenBy}[t.Type == html.EndTagToken && t.Data == hiddenBy]
		case t.Type == html.TextToken:
			text.WriteString(t.Data)
		case isAny("script style nav footer") && t.Type == html.StartTagToken:
			hiddenBy = t.Data
		case isAny("title h1 h2 h3") && t.Type == html.StartTagToken:
			text.WriteString("\n\n# ")
		case isAny("title h1 h2 h3 h4 p pre div li tr br dt dd"):
			text.WriteString("\n")
		}
	}
	if !strings.Contains(rules, "noindex") {
		p.text = text.String()
	}
	if strings.Contains(rules, "nofollow") {
		p.links = nil
	}
	return p
}
