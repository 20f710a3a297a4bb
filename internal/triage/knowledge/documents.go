package knowledge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/workspace"
)

// sections cuts a document at its headings, and where a part grows long. Its place in its collection gives the subsystem.
func sections(origin, place, text string, tags Tags) (records []workspace.Known) {
	const shortest, longest = 300, 2500
	if strings.ContainsRune(text, 0) {
		return nil
	}
	var title, heading string
	var part []string
	size, lines := 0, strings.Split(strings.ToValidUTF8(text, "?"), "\n")
	flush := func() {
		content := strings.TrimSpace(strings.Join(part, "\n"))
		if part, size = nil, 0; content == "" {
			return
		}
		s := summary{Type: Document, Title: cmp.Or(title, path.Base(origin)), Subsystem: cmp.Or(tags.Subsystem, strings.TrimSuffix(path.Dir(place), ".")), Version: tags.Version}
		if heading != title {
			s.Title += ": " + heading
		}
		terms := vector{anyDocument: 1}
		for _, word := range textTerms(strings.Join([]string{s.Title, s.Subsystem, place, content}, " ")) {
			terms[word] = 1
		}
		records = append(records, encode(finding.Digest(origin, content), s, body{Analysis: content}, terms))
	}
	for i, line := range lines {
		name, isHeading := headingAt(lines, i)
		if isHeading && size > shortest || line == "" && size > longest/2 || size > longest {
			flush()
		}
		if isHeading && (size == 0 || title == "") {
			title, heading = cmp.Or(title, name), name
		}
		if !isRule(line) {
			part, size = append(part, line[:min(len(line), 4*longest)]), size+len(line)
		}
	}
	flush()
	return records
}

func isRule(line string) bool { return len(line) > 2 && strings.Trim(line, "=-~^*# ") == "" }

// headingAt knows Markdown's and reStructuredText's.
func headingAt(lines []string, i int) (string, bool) {
	const longest = 120
	name := strings.TrimSpace(strings.TrimLeft(lines[i], "#"))
	isMarked := strings.HasPrefix(lines[i], "#") && strings.HasPrefix(strings.TrimLeft(lines[i], "#"), " ")
	return name, name != "" && len(name) < longest && !isRule(name) && (isMarked || i+1 < len(lines) && isRule(lines[i+1]) && len(lines[i+1]) >= len(name))
}

// textTerms has each name whole, and its words.
func textTerms(text string) (terms []string) {
	for _, name := range strings.FieldsFunc(text, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
		terms = append(terms, inText+strings.ToLower(name))
		for _, word := range wordsOf(name) {
			terms = append(terms, inText+word)
		}
	}
	return terms
}

// Background gives the parts of documents that name a crash's functions, or are of its subsystem. Of several versions
// of one, it gives that nearest to the crash's.
func (b Base) Background(ctx context.Context, r crash.Report, tags Tags, count int) ([]finding.Precedent, error) {
	q, names := question{terms: vector{anyDocument: 0}, all: anyDocument}, vector{}
	subsystem := wordsOf(tags.Subsystem)
	for _, f := range framesOf(r) {
		if name := strings.ToLower(f.Function[strings.LastIndexByte(f.Function, ':')+1:]); len(wordsOf(f.Function)) > 1 {
			names.raise(inText+name, 2*f.nearness())
		}
		for _, word := range f.words() {
			q.terms.raise(inText+word, f.nearness()/2)
		}
		if prefix := wordsOf(f.Function); f.Depth < 2 && tags.Subsystem == "" {
			subsystem = slices.Concat(subsystem, pathWords(f.Place), prefix[:min(1, len(prefix))])
		}
	}
	for _, word := range slices.Concat(subsystem, wordsOf(string(r.Kind)), []string{r.Tool}) {
		q.terms.raise(inText+word, 0.5)
	}
	maps.Copy(q.terms, names)
	var err error
	if q.counts, err = b.Frequencies(ctx, slices.Collect(maps.Keys(q.terms))); err != nil || q.counts[anyDocument] <= 0 {
		return nil, err
	}
	found, err := b.gather(ctx, q)
	if err != nil {
		return nil, err
	}
	named := map[int64][]string{}
	err = b.Having(ctx, slices.Sorted(maps.Keys(names)), mostPostings, func(term string, number int64) { named[number] = append(named[number], term[len(inText):]) })
	if err != nil {
		return nil, err
	}
	reasons, version := map[*candidate][]string{}, cmp.Or(tags.Version, r.Kernel)
	for _, c := range found {
		reasons[c] = c.weigh(named[c.Number], subsystem, version)
	}
	slices.SortStableFunc(found, func(x, y *candidate) int { return cmp.Compare(y.score, x.score) })
	var chosen []*candidate
	for _, c := range found {
		if len(chosen) < count && c.score > 0 && !slices.ContainsFunc(chosen, func(other *candidate) bool { return other.Title == c.Title || other.Origin == c.Origin }) {
			chosen = append(chosen, c)
		}
	}
	return b.present(ctx, chosen, func(c *candidate) []string { return reasons[c] })
}

// weigh gives a score of 0 to a part that has only common words in common with the crash.
func (c *candidate) weigh(functions, subsystem []string, version string) (reasons []string) {
	if functions != nil {
		c.score, reasons = c.likeness, append(reasons, "it names "+strings.Join(functions[:min(len(functions), 3)], ", "))
	}
	own := slices.Concat(wordsOf(c.Subsystem), pathWords(path.Base(c.Origin)))
	if at := slices.IndexFunc(subsystem, func(word string) bool { return slices.Contains(own, word) }); at >= 0 {
		c.score, reasons = c.score+c.likeness, append(reasons, "it is about "+subsystem[at])
	}
	if distance, isKnown := versionsApart(version, c.Version); isKnown && distance == 0 {
		c.score, reasons = 1.5*c.score, append(reasons, "it is for this version")
	} else if isKnown {
		c.score /= 1 + math.Log1p(distance)/2
	}
	return reasons
}

// versionsApart counts minor releases.
func versionsApart(a, b string) (distance float64, isKnown bool) {
	const minorsInMajor = 20
	pattern := regexp.MustCompile(`\d+\.\d+`)
	var x, y [2]float64
	_, first := fmt.Sscan(strings.Replace(pattern.FindString(a), ".", " ", 1), &x[0], &x[1])
	_, second := fmt.Sscan(strings.Replace(pattern.FindString(b), ".", " ", 1), &y[0], &y[1])
	if first != nil || second != nil {
		return 0, false
	}
	if x == y {
		return 0, true
	}
	return max(1, math.Abs((x[0]-y[0])*minorsInMajor+x[1]-y[1])), true
}
