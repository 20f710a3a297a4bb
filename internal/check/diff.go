package check

import (
	"context"
	"errors"
	"fmt"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
)

// markPreexisting scans the merge base, and notes in the outcome which of its findings were there already.
func (r *run) markPreexisting(ctx context.Context, o *outcome, plan *build.Plan, u *units) error {
	if len(o.Report.Findings) == 0 {
		return nil
	}
	scratch, remove, err := makeScratch(ctx)
	if err != nil {
		return err
	}
	defer remove()
	p, err := r.recallPast(ctx, u, scratch)
	if err != nil {
		return fmt.Errorf("--diff: cannot read the merge base: %w", err)
	}
	then := &run{
		Job: r.Job, toolchain: r.toolchain, z3: r.z3, workspace: r.workspace, archive: r.archive,
		past: p, sources: newSources(p),
	}
	then.Observer = baseObserver{r.Observer}
	old, err := then.findingsOf(ctx, p.plan(plan, r.sources))
	if err != nil {
		return err
	}
	for _, i := range continued(r.likenesses(o.Report.Findings), then.likenesses(old)) {
		o.Preexisting = append(o.Preexisting, o.Report.Findings[i].ID)
	}
	return nil
}

func (r *run) findingsOf(ctx context.Context, plan *build.Plan) ([]finding.Finding, error) {
	u, err := r.load(ctx, plan)
	if errors.Is(err, errNoModule) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	result, err := r.runAnalyser(ctx, ir.Link(u.modules, u.targets), u, mergeBase)
	if err != nil {
		return nil, err
	}
	r.warnOfLosses(result)
	findings, _ := r.visible(reportOf(u, result).WithPaths(r.sources.realPath).Findings)
	return findings, nil
}

// likeness is what recognises a finding on the other side of a change.
type likeness struct {
	// fingerprint and origin, the function where its trace starts, have to be equal; file and context should be.
	fingerprint, origin, file, context string
}

func (r *run) likenesses(findings []finding.Finding) (all []likeness) {
	for _, f := range findings {
		identity := entryOf(f, r.sources).Identity()
		all = append(all, likeness{identity.Fingerprint, origin(f).Function, identity.File, identity.Context})
	}
	return all
}

// continued returns the indexes of the findings that have a match in the past. Each old one serves once, the best matches first.
func continued(now, old []likeness) (indexes []int) {
	taken, matched := make([]bool, len(old)), make([]bool, len(now))
	for _, blur := range []func(likeness) likeness{
		func(l likeness) likeness { return l },
		func(l likeness) likeness { l.context = ""; return l },
		func(l likeness) likeness { l.context, l.file = "", ""; return l },
	} {
		free := map[likeness][]int{}
		for j, l := range old {
			if !taken[j] {
				free[blur(l)] = append(free[blur(l)], j)
			}
		}
		for i, l := range now {
			if candidates := free[blur(l)]; !matched[i] && len(candidates) > 0 {
				matched[i], taken[candidates[0]], free[blur(l)] = true, true, candidates[1:]
				indexes = append(indexes, i)
			}
		}
	}
	return indexes
}

// baseObserver says that what it hears is about the merge base.
type baseObserver struct{ Observer }

func (o baseObserver) Progress(stage string, done, total int) {
	o.Observer.Progress(stage+" the merge base", done, total)
}

func (o baseObserver) Warn(message string) {
	o.Observer.Warn("at the merge base, so old findings may show as new: " + message)
}
