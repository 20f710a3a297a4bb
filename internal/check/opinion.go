package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/llm"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/triage/code"
	"github.com/memward/memward/internal/triage/review"
	"github.com/memward/memward/internal/workspace"
)

// Opinion is a model's review of a scan.
type Opinion struct {
	Settings *settings.Settings
	Observer Observer
	Suspects bool
	// Functions, if set, are the only ones to review.
	Functions []string
	// Hide leaves out what is called a false alarm with HideFrom of confidence, or more.
	Hide bool
	// Fresh passes over the cached replies.
	Fresh bool
}

// HideFrom is a confidence.
const HideFrom = 0.8

// Check fails without a model.
func (o Opinion) Check() error {
	if isSet, err := o.Settings.Model.IsSet(); !isSet {
		return cmp.Or(err, errors.New("a review needs a model\n  Name one, as in: --llm-url http://127.0.0.1:8080/v1 --llm-model NAME"))
	}
	return nil
}

// Of ranks the findings of a report by the model's belief in them. The stored scan stays as it is, and the replies are cached.
// If the server fails, the report comes with the error.
func (o Opinion) Of(ctx context.Context, r finding.Report) (finding.Report, error) {
	isOther := func(l finding.Location) bool {
		return o.Functions != nil && !slices.Contains(o.Functions, l.Function) && !slices.Contains(o.Functions, code.ShortName(l.Function))
	}
	if o.Suspects && r.Suspects == nil {
		return finding.Report{}, errors.New("the latest scan has kept no suspects\n  Scan again with --suspects")
	} else if !o.Suspects {
		r.Suspects = nil
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return isOther(f.Location) })
	r.Suspects = slices.DeleteFunc(r.Suspects, func(a finding.Access) bool { return isOther(a.Location) })
	if len(r.Findings)+len(r.Suspects) == 0 {
		if o.Functions != nil {
			o.Observer.Warn(fmt.Sprintf("there is nothing to review in %s", o.Functions[0]))
		}
		return r, nil
	}
	tree, err := code.Open(o.Settings.Repository(), nil)
	if err == nil {
		err = withWorkspace(ctx, o.Settings, o.Observer.Warn, func(w *workspace.Workspace) error {
			return o.ask(ctx, review.Reviewer{Client: newClient(o.Settings, w, o.Fresh), Server: o.Settings.Model.For("review"), Tree: tree}, r)
		})
	}
	if errors.Is(err, llm.ErrBudget) {
		o.Observer.Warn(fmt.Sprintf("not all is reviewed: %v\n  Run the command again to go on", err))
		err = nil
	}
	// What a run has confirmed needs no opinion.
	belief := func(f finding.Finding) float64 {
		return f.Review.Belief() + map[bool]float64{true: 2}[f.Status == finding.Confirmed]
	}
	slices.SortStableFunc(r.Findings, func(a, b finding.Finding) int { return cmp.Compare(belief(b), belief(a)) })
	slices.SortStableFunc(r.Suspects, func(a, b finding.Access) int { return cmp.Compare(b.Review.Belief(), a.Review.Belief()) })
	if all := len(r.Findings) + len(r.Suspects); o.Hide {
		r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return f.Review.Belief() <= -HideFrom })
		r.Suspects = slices.DeleteFunc(r.Suspects, func(a finding.Access) bool { return a.Review.Belief() <= -HideFrom })
		r.Stats.Doubted = all - len(r.Findings) - len(r.Suspects)
	}
	return r, err
}

func (o Opinion) ask(ctx context.Context, reviewer review.Reviewer, r finding.Report) (err error) {
	total := len(r.Findings) + len(r.Suspects)
	for i := 0; i < total && err == nil; i++ {
		o.Observer.Progress("reviewing", i, total)
		var place finding.Location
		if at := i - len(r.Findings); at >= 0 {
			place = r.Suspects[at].Location
			r.Suspects[at].Review, err = reviewer.Suspect(ctx, r.Suspects[at])
		} else if r.Findings[i].Status == finding.Suspected {
			place = r.Findings[i].Location
			r.Findings[i].Review, err = reviewer.Finding(ctx, r.Findings[i])
		}
		if errors.Is(err, review.ErrUnreviewed) {
			o.Observer.WarnAt(place, err.Error())
			err = nil
		}
	}
	return err
}

func newClient(s *settings.Settings, w *workspace.Workspace, isFresh bool) *llm.Client {
	return &llm.Client{Budget: s.Model.Budget, Cache: replies{w, isFresh}, Pause: 500 * time.Millisecond}
}

// replies is a model's, in the workspace's cache.
type replies struct {
	workspace *workspace.Workspace
	isFresh   bool
}

func (replies) key(request string) workspace.Key { return workspace.KeyOf("reply 1", request) }

func (r replies) Get(ctx context.Context, request string) ([]byte, bool) {
	reply, exists := r.workspace.Get(ctx, r.key(request))
	return reply, exists && !r.isFresh
}

func (r replies) Put(ctx context.Context, request string, reply []byte) {
	_ = r.workspace.Put(ctx, r.key(request), reply) // then it is asked again
}
