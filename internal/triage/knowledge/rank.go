package knowledge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/workspace"
)

// The weights of the measure. The manual says which histories they were chosen on.
const (
	// fading is how fast frames count less with depth.
	fading = 0.3
	// These make up a crash's likeness: functions, words and files in common, a fix in a function on the stack, and being recent.
	byFunctions, byWords, byPlaces, byFixedFunction, byRecency = 1, 1, 0.3, 0.2, 0.05
	// These make up the suspicion of a file: it is on the stack, like crashes were fixed in it, and its name has the stack's words.
	byStack, byVotes, byNaming = 2.5, 0.5, 1.25
	// byLikeness is its weight beside suspicion, and repetition what is left of a file's suspicion once an answer has it.
	byLikeness, repetition = 0.5, 0.12
	// A record that has less of both has only chance in common with the crash.
	leastLikeness, leastSuspicion = 0.25, 0.4
)

const mostPostings, mostCandidates, mostTerms = 200, 150, 96

// question is a crash, with how many records have each of its terms.
type question struct {
	summary
	terms  vector
	counts map[string]int
	all    string
}

func (q question) rarity(term string) float64 {
	return math.Log(1 + (float64(q.counts[q.all]-q.counts[term])+0.5)/(float64(q.counts[term])+0.5))
}

type candidate struct {
	workspace.Known
	summary
	likeness, score float64
}

func (b Base) ask(ctx context.Context, frames []frame) (q question, err error) {
	q = question{summary: summary{Frames: frames}, all: anyCrash}
	q.terms = q.summary.terms()
	for _, term := range slices.Collect(maps.Keys(q.terms)) {
		for own, fixed := range map[string][]string{inFunction: {fixedFunction}, inPlace: {fixedFile, fixedPlace}, inWord: {fixedWord}} {
			if name, is := strings.CutPrefix(term, own); is {
				for _, prefix := range fixed {
					q.terms[prefix+name] = q.terms[term]
				}
			}
		}
	}
	q.counts, err = b.Frequencies(ctx, slices.Collect(maps.Keys(q.terms)))
	return q, err
}

// gather gives the records that share the most with a question, by its most telling terms. Likeness is that rough sum.
func (b Base) gather(ctx context.Context, q question) (found []*candidate, err error) {
	weight := func(term string) float64 { return q.terms[term] * q.rarity(term) }
	terms := slices.DeleteFunc(slices.Sorted(maps.Keys(q.terms)), func(term string) bool { return q.counts[term] <= 0 || term == q.all })
	slices.SortStableFunc(terms, func(x, y string) int { return cmp.Compare(weight(y), weight(x)) })
	sums := map[int64]float64{}
	if err := b.Having(ctx, terms[:min(len(terms), mostTerms)], mostPostings, func(term string, number int64) { sums[number] += weight(term) }); err != nil {
		return nil, err
	}
	numbers := slices.SortedFunc(maps.Keys(sums), func(x, y int64) int { return cmp.Or(cmp.Compare(sums[y], sums[x]), cmp.Compare(y, x)) })
	records, err := b.Recall(ctx, numbers[:min(len(numbers), mostCandidates)], false)
	for _, k := range records {
		if c := (&candidate{Known: k, likeness: sums[k.Number]}); json.Unmarshal(k.Summary, &c.summary) == nil {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(x, y *candidate) int { return cmp.Compare(y.Number, x.Number) })
	return found, err
}

// cosine compares the terms of one sort. Only the question's are weighed by rarity, so a record's weights never go stale.
func (q question) cosine(record vector, prefix string) float64 {
	var product, length float64
	for term, weight := range q.terms {
		if strings.HasPrefix(term, prefix) {
			weight *= q.rarity(term)
			product, length = product+weight*record[term], length+weight*weight
		}
	}
	return product / max(math.Sqrt(length)*record.length(prefix), 1e-9)
}

// rank chooses among candidates, which have the latest first. A crash that looks alike is often fixed in another file than
// the one that a stack points to, so it also asks which files are to blame, and spreads its answers over those.
func (q question) rank(found []*candidate, count int) (chosen []*candidate) {
	suspicion, votes := map[string]float64{}, 1e-9
	for age, c := range found {
		terms := c.terms()
		c.likeness = byFunctions*q.cosine(terms, inFunction) + byWords*q.cosine(terms, inWord) + byPlaces*q.cosine(terms, inPlace)
		var nearest float64
		for _, function := range c.Functions {
			nearest = max(nearest, q.terms[inFunction+function])
		}
		c.likeness += byFixedFunction*nearest + byRecency*(1-float64(age)/float64(len(found)))
		vote := c.likeness * c.likeness
		for _, file := range c.Files {
			suspicion[file] += vote / math.Sqrt(float64(len(c.Files)))
		}
		votes += vote
	}
	for file, own := range suspicion {
		suspicion[file] = byVotes*own/votes + byStack*q.onStack(file) + byNaming*q.naming(file)
	}
	found = slices.DeleteFunc(slices.Clone(found), func(c *candidate) bool {
		return c.likeness < leastLikeness && !slices.ContainsFunc(c.Files, func(file string) bool { return suspicion[file] >= leastSuspicion })
	})
	for len(chosen) < count && len(found) > 0 {
		for _, c := range found {
			var highest, sum float64
			for _, file := range c.Files {
				highest, sum = max(highest, suspicion[file]), sum+suspicion[file]
			}
			// A report that has no fix is as good a lead as its own file is.
			if c.Files == nil && len(c.Frames) > 0 {
				highest = byStack * q.onStack(c.Frames[0].Place) * c.likeness / (byFunctions + byWords + byPlaces)
			}
			c.score = byLikeness*c.likeness + max(highest, min(1.2*highest, (highest+sum)/2))
		}
		best := slices.MaxFunc(found, func(x, y *candidate) int { return cmp.Compare(math.Round(x.score*1e9), math.Round(y.score*1e9)) })
		for _, file := range best.Files {
			suspicion[file] *= repetition
		}
		chosen, found = append(chosen, best), slices.DeleteFunc(found, func(c *candidate) bool { return c == best })
	}
	return chosen
}

// onStack is how near a file is to the crash, by how often it was to blame when it was on a stack. That is seldom, for a list's or a string's helpers.
func (q question) onStack(file string) (nearness float64) {
	name := path.Base(file)
	for _, f := range q.Frames {
		if path.Base(f.Place) == name && (!strings.Contains(f.Place, "/") || !strings.Contains(file, "/") || strings.HasSuffix("/"+file, "/"+f.Place)) {
			nearness = max(nearness, f.nearness())
		}
	}
	return nearness * (float64(q.counts[fixedPlace+name]) + 1) / (float64(q.counts[inPlace+name]) + 2) * 2
}

// naming is how much of a path is in the stack's names. It is all there is to go by where frames have no files.
func (q question) naming(file string) float64 {
	var sum float64
	words := pathWords(path.Base(path.Dir(file)) + "/" + path.Base(file))
	for _, word := range words {
		if nearness := q.terms[inWord+word]; nearness > 0 {
			sum += nearness * q.rarity(fixedWord+word) / q.rarity("")
		}
	}
	return sum / math.Sqrt(float64(max(len(words), 1)))
}

// Similar gives the past crashes that are most like that of some reports, with their fixes and analyses.
func (b Base) Similar(ctx context.Context, reports []crash.Report, count int) ([]finding.Precedent, error) {
	q, err := b.ask(ctx, framesOf(reports...))
	if err != nil {
		return nil, err
	}
	found, err := b.gather(ctx, q)
	if err != nil {
		return nil, err
	}
	return b.present(ctx, q.rank(found, count), func(c *candidate) []string { return q.reasons(c, reports[0].Kind) })
}

func (b Base) present(ctx context.Context, chosen []*candidate, reasons func(*candidate) []string) (answers []finding.Precedent, err error) {
	for _, c := range chosen {
		records, err := b.Recall(ctx, []int64{c.Number}, true)
		if err != nil {
			return nil, err
		}
		for _, k := range records {
			p := precedentOf(k)
			p.Score, p.Reasons = math.Round(1000*c.score)/1000, reasons(c)
			answers = append(answers, p)
		}
	}
	return answers, nil
}

// telling gives the rarest of the question's terms of one sort that a record has too.
func (q question) telling(record vector, prefix string) string {
	const most = 3
	terms := slices.DeleteFunc(slices.Sorted(maps.Keys(q.terms)), func(term string) bool { return !strings.HasPrefix(term, prefix) || record[term] == 0 })
	slices.SortStableFunc(terms, func(x, y string) int { return cmp.Compare(q.terms[y]*q.rarity(y), q.terms[x]*q.rarity(x)) })
	return strings.ReplaceAll(strings.TrimPrefix(strings.Join(terms[:min(len(terms), most)], ", "), prefix), ", "+prefix, ", ")
}

func (q question) reasons(c *candidate, kind finding.Kind) (reasons []string) {
	terms := c.terms()
	fixed := "its fix changed %s, on this stack"
	if c.Type == Analysis {
		fixed = "its suspected cause is in %s, on this stack"
	}
	for _, reason := range [][2]string{{inFunction, "both stacks have %s"}, {fixedFunction, fixed}, {fixedFile, fixed}} {
		if shared := q.telling(terms, reason[0]); shared != "" && len(reasons) < 2 {
			reasons = append(reasons, fmt.Sprintf(reason[1], shared))
		}
	}
	if shared := cmp.Or(q.telling(terms, inWord), q.telling(terms, fixedWord), q.telling(terms, inPlace)); reasons == nil {
		reasons = append(reasons, "it shares only words: "+shared)
	}
	if c.Kind == kind && kind != finding.RuntimeError {
		reasons = append(reasons, "both are "+string(kind))
	}
	return reasons
}
