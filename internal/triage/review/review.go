// Package review asks a model for a second opinion on what a scan has found.
package review

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/llm"
	"github.com/memward/memward/internal/triage/code"
)

const (
	systemPrompt = "You review the warnings of a static analyser for C and C++. A warning is real only if some run of the program can reach the error. " +
		"Argue from the code, and not from names or comments. Read what the functions that are called before the access do: a check, or a call that " +
		"grows a buffer when it is full, makes a false alarm if it is correct, and leaves the warning real if it is off by one or can fail unnoticed. " +
		"If the code that is shown does not decide it, say unsure. " + llm.DataRule
	answerPrompt = `Answer with one JSON object: {"reasoning": "…", "file": "…", "line": 0, "quote": "the code on that line which decides it", ` +
		`"verdict": "real, false-alarm or unsure", "confidence": 0.0 to 1.0}`
)

// Reviewer reads through a tree.
type Reviewer struct {
	Client *llm.Client
	Server llm.Server
	Tree   *code.Tree
}

// ErrUnreviewed starts an error that is of one finding alone.
var ErrUnreviewed = errors.New("not reviewed")

// Finding gives the model's opinion of one.
func (r Reviewer) Finding(ctx context.Context, f finding.Finding) (*finding.Review, error) {
	warning, places := fmt.Sprintf("%s: %s: %s\n", r.place(f.Location), f.Kind, f.Message), []finding.Location{f.Location}
	for _, step := range f.Trace {
		warning, places = warning+fmt.Sprintf("  %s: %s\n", r.place(step.Location), step.Message), append(places, step.Location)
	}
	for _, evidence := range f.Evidence {
		for _, value := range evidence.Witness {
			warning += fmt.Sprintf("  when %s = %s\n", value.Name, value.Value)
		}
	}
	return r.ask(ctx, warning, places, f.SourceLine)
}

// Suspect is as Finding, for an access that was not cleared.
func (r Reviewer) Suspect(ctx context.Context, a finding.Access) (*finding.Review, error) {
	warning, places := fmt.Sprintf("%s: the access at column %d was not proved safe (%s)\n", r.place(a.Location), a.Location.Column, a.Verdict), []finding.Location{a.Location}
	for _, stack := range a.Stacks {
		for i, call := range stack {
			warning, places = warning+fmt.Sprintf("%*scalled from %s\n", 2*i+2, "", r.place(call)), append(places, call)
		}
	}
	return r.ask(ctx, warning, places, a.SourceLine)
}

func (r Reviewer) place(l finding.Location) string {
	return fmt.Sprintf("%s:%d in %s", r.Tree.Relative(l.File), l.Line, l.Function)
}

var call = regexp.MustCompile(`\b([A-Za-z_]\w*)\s*\(`)

// sources shows the functions of some places, and those that are called before the first, the nearest first.
func (r Reviewer) sources(places []finding.Location) (text string) {
	const around, mostCallees, mostSought, longest = 60, 4, 12, 24000
	file, own := r.Tree.File(places[0].File), len(places)
	keywords := strings.Fields("if for while switch return sizeof")
	var sought []string
	for line := places[0].Line; line >= max(file.FunctionAt(places[0].Line).Body, places[0].Line-around, 1) && len(places) < own+mostCallees; line-- {
		for _, match := range call.FindAllStringSubmatch(file.Code(line), -1) {
			if !slices.Contains(keywords, match[1]) && !slices.Contains(sought, match[1]) && len(sought) < mostSought {
				sought = append(sought, match[1])
				found := r.Tree.Definitions(match[1], places[0].File)
				places = append(places, found[:min(1, len(found))]...)
			}
		}
	}
	for _, place := range slices.Concat(places[:1], places[own:], places[1:own]) {
		file := r.Tree.File(place.File)
		if r.Tree.Has(place.File) && len(text) < longest && !strings.Contains(text, "\n"+file.Numbered(place.Line, place.Line)) {
			text += llm.Data("Source of "+r.Tree.Relative(place.File), file.Around(place.Line, around))
		}
	}
	return text
}

type answer struct {
	Verdict, Reasoning, File, Quote string
	Line                            int
	Confidence                      float64
}

// ask takes for scanned the first place's line as it then was.
func (r Reviewer) ask(ctx context.Context, warning string, places []finding.Location, scanned string) (*finding.Review, error) {
	if !r.Tree.Has(places[0].File) {
		return nil, fmt.Errorf("%w: its file is outside %s", ErrUnreviewed, r.Tree.Root)
	}
	if !strings.HasPrefix(squeezed(r.Tree.File(places[0].File).Line(places[0].Line)), strings.TrimSuffix(squeezed(scanned), "…")) {
		return nil, fmt.Errorf("%w: its source has changed since the scan", ErrUnreviewed)
	}
	shown := r.sources(places)
	a, _, err := llm.Ask(ctx, r.Client, llm.Question{
		Server: r.Server, History: []llm.Message{{Role: "system", Content: systemPrompt}}, Text: llm.Data("The warning", warning) + shown + answerPrompt,
	}, func(a *answer) error { return r.check(a, shown) })
	if errors.Is(err, llm.ErrRefused) {
		return nil, fmt.Errorf("%w: %w", ErrUnreviewed, err)
	} else if err != nil {
		return nil, err
	}
	review := &finding.Review{Verdict: a.Verdict, Confidence: a.Confidence, Reasoning: fmt.Sprintf("%.2000s", strings.Join(strings.Fields(a.Reasoning), " ")), Model: r.Server.Model}
	if a.Verdict != finding.Unsure {
		quote, _, _ := strings.Cut(a.Quote, "\n")
		review.Quote, review.Location = strings.TrimSpace(quote), finding.Location{File: r.Tree.Find(a.File), Line: a.Line}
	}
	return review, nil
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

// check wants a verdict to rest on a fair part of a line of code that has been shown. A comment is none.
func (r Reviewer) check(a *answer, shown string) error {
	const enough = 16
	a.Verdict = strings.NewReplacer(" ", "-", "_", "-").Replace(strings.ToLower(strings.TrimSpace(a.Verdict)))
	file, quoted := r.Tree.File(r.Tree.Find(a.File)), squeezed(code.Parse([]byte(a.Quote)).Code(1))
	line := squeezed(file.Code(a.Line))
	switch {
	case !slices.Contains([]string{finding.Real, finding.FalseAlarm, finding.Unsure}, a.Verdict):
		return errors.New(`"verdict" has to be real, false-alarm or unsure`)
	case a.Confidence < 0 || a.Confidence > 1 || strings.TrimSpace(a.Reasoning) == "":
		return errors.New(`it needs "reasoning", and a "confidence" from 0 to 1`)
	case a.Verdict == finding.Unsure:
	case !code.Identifier.MatchString(quoted) || !strings.Contains(line, quoted) || len(quoted) < min(enough, len(line)/2):
		return fmt.Errorf("the quote is not code of line %d of %q, or too little of it", a.Line, a.File)
	case !strings.Contains(shown, "\n"+file.Numbered(a.Line, a.Line)):
		return fmt.Errorf("line %d of %q has not been shown", a.Line, a.File)
	}
	return nil
}
