package check

import (
	"errors"
	"slices"
)

// Feature is a command, as far as this machine can run it.
type Feature struct {
	Name   string
	CanRun bool
	// Gaps are what stops it or, if it can run, a part of it.
	Gaps []Gap
}

// Gap is a failed trial that a feature needs.
type Gap struct {
	Trial
	// Purpose is the part that needs it. It is empty if all of the feature does.
	Purpose string
}

// need is a trial, and the part of a feature that depends on it.
type need struct{ trial, purpose string }

type requirements struct {
	name string
	// always are needed for any use.
	always []string
	// oneOf are the ways to run, of which one must work.
	oneOf  []need
	extras []need
}

func featureRequirements() []requirements {
	cxx, tracing := need{trialCXX, "C++"}, need{trialPtrace, "static compilers under --build"}
	leaks, confining := need{trialLeaks, "leaks"}, need{trialConfinement, "confining the program"}
	lines := need{trialSymbolizer, "source lines"}
	return []requirements{
		{name: "scan", always: []string{trialClang, trialLibLLVM, trialZ3, trialWorkspace}, extras: []need{cxx, tracing, {trialGit, "--diff"}}},
		{name: "cc", always: []string{trialClang, trialLibLLVM, trialASan}, extras: []need{cxx, {trialZ3, "--guard=guided"}, leaks, lines}},
		{name: "fuzz", always: []string{trialWorkspace},
			oneOf:  []need{{trialASan, "building targets"}, {trialZydis, "plain binaries"}},
			extras: []need{{trialClang, "building targets"}, leaks, lines, confining}},
		{name: "check, confirm", always: []string{trialClang, trialLibLLVM, trialZ3, trialASan, trialSymbolizer, trialCache, trialWorkspace},
			extras: []need{cxx, tracing, leaks, confining}},
		{name: "cover", always: []string{trialZydis}},
		{name: "watch", always: []string{trialWorkspace}, oneOf: []need{{trialPreload, "starting a service"}, {trialBPF, "unprepared processes"}}},
		{name: "watch train", always: []string{trialLightGBM}},
		{name: "triage", always: []string{trialWorkspace}, extras: []need{{trialGit, "index --git"}, {trialClang, "explain --source"}, confining}},
		{name: "serve", always: []string{trialWorkspace, trialLoopback}},
	}
}

// Features says what the outcomes of Doctor allow.
func Features(trials []Trial) (features []Feature) {
	failed := map[string]Trial{}
	for _, trial := range trials {
		if trial.Err != nil {
			failed[trial.Name] = trial
		}
	}
	for _, r := range featureRequirements() {
		features = append(features, r.given(failed))
	}
	return features
}

func (r requirements) given(failed map[string]Trial) Feature {
	var essentials []need
	for _, trial := range r.always {
		essentials = append(essentials, need{trial: trial})
	}
	fails := func(n need) bool { return failed[n.trial].Err != nil }
	hasWay := len(r.oneOf) == 0 || slices.ContainsFunc(r.oneOf, func(n need) bool { return !fails(n) })
	feature := Feature{Name: r.name, CanRun: hasWay && !slices.ContainsFunc(essentials, fails)}
	for _, n := range slices.Concat(essentials, r.oneOf, r.extras) {
		// What was not tried has no remedy but that of the trial before it.
		if trial := failed[n.trial]; fails(n) && !errors.Is(trial.Err, errNotTried) {
			feature.Gaps = append(feature.Gaps, Gap{trial, n.purpose})
		}
	}
	return feature
}
