package check

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/settings"
)

// tally is what became of one command's sightings.
type tally struct {
	// shown are indexes of findings.
	shown      []int
	suppressed []finding.Finding
}

// confirm adds what runs have shown to a scan's outcome. A sighting becomes evidence for the scan's
// finding of the same bug, or else for a new finding, which has no id yet. It returns a tally for each command.
func (o *outcome) confirm(h history, s *settings.Settings, files *sources) map[string]tally {
	request := build.Request{Exclude: s.Exclude, Root: s.ExcludeRoot}
	scanned, tallies := len(o.Report.Findings), map[string]tally{}
	var suppressed []finding.Finding
	for _, command := range h.Commands {
		var t tally
		earlier := len(o.Report.Findings)
		for _, seen := range command.Sightings {
			f := seen.Finding
			switch place := f.Location; {
			case place.File != "" && request.Excludes(place.File):
			case f.Fingerprint != "" && f.SourceLine == "":
				t.shown = append(t.shown, o.admit(seen, scanned, earlier, files))
			case place.File != "" && files.file(place.File).Code(place.Line) != seen.Entry.Code:
			case suppressedInRun(f, files):
				t.suppressed, suppressed = withBug(t.suppressed, f), withBug(suppressed, f)
			default:
				t.shown = append(t.shown, o.admit(seen, scanned, earlier, files))
			}
		}
		tallies[command.Key] = t
		o.Report.Stats.Runs = append(o.Report.Stats.Runs, command.Latest)
	}
	// The scan does not keep what it suppressed, so the two counts may be of the same bugs.
	o.Report.Stats.Suppressed = max(o.Report.Stats.Suppressed, len(suppressed))
	o.cleared = h.Cleared
	return tallies
}

func withBug(bugs []finding.Finding, f finding.Finding) []finding.Finding {
	if slices.ContainsFunc(bugs, func(known finding.Finding) bool { return crash.SameBug(known, f) }) {
		return bugs
	}
	return append(bugs, f)
}

// admit returns the index of the finding that a sighting went to. The first scanned findings are the scan's, and the
// earlier ones are from before its command.
func (o *outcome) admit(seen sighting, scanned, earlier int, files *sources) int {
	f, findings := seen.Finding, o.Report.Findings
	at := crash.Match(f, findings[:scanned])
	if at < 0 || hasMoved(findings[at], files) {
		at = slices.IndexFunc(findings[:scanned], func(old finding.Finding) bool {
			return old.Kind == f.Kind && old.Location.File == f.Location.File && old.Location.Function == f.Location.Function &&
				old.SourceLine == f.SourceLine && hasMoved(old, files)
		})
	}
	if at < 0 {
		others := findings[scanned:]
		// Triage has grouped its own, by more than a finding holds.
		if f.Fingerprint != "" {
			others = findings[scanned:earlier]
		}
		if at = slices.IndexFunc(others, func(other finding.Finding) bool { return crash.SameBug(other, f) }); at < 0 {
			f.Evidence = slices.Clone(f.Evidence)
			o.Report.Findings, o.Entries = append(o.Report.Findings, f), append(o.Entries, seen.Entry)
			return len(findings)
		}
		at += scanned
	}
	if findings[at].Status != finding.Confirmed && f.Status != finding.Suspected {
		findings[at].Status = f.Status
	}
	if findings[at].Status == finding.Confirmed {
		findings[at].Pursuit = nil
	}
	if findings[at].Causes == nil {
		findings[at].Causes, findings[at].Explanation = f.Causes, f.Explanation
	}
	if findings[at].Fingerprint == "" {
		findings[at].Title, findings[at].Fingerprint = f.Title, f.Fingerprint
	}
	findings[at].Evidence = withEvidence(findings[at].Evidence, f.Evidence[0])
	return at
}

// hasMoved reports whether a finding's line no longer holds the text that was scanned.
func hasMoved(f finding.Finding, files *sources) bool {
	return files.file(f.Location.File).Text(f.Location.Line) != f.SourceLine
}

// withEvidence keeps one piece for each tool and command: the first, with the counts of all.
func withEvidence(all []finding.Evidence, more finding.Evidence) []finding.Evidence {
	at := slices.IndexFunc(all, func(e finding.Evidence) bool { return e.Tool == more.Tool && e.Command == more.Command })
	if at < 0 {
		return append(all, more)
	}
	all[at].Count += more.Count
	all[at].Bytes += more.Bytes
	if all[at].Growth != nil && more.Growth != nil {
		all[at].Growth, all[at].Note = new(all[at].Growth.Plus(*more.Growth)), cmp.Or(all[at].Note, more.Note)
	}
	return all
}

// suppressedInRun honours a comment written for the scan, which may give the bug
// another kind of its family, or blame a leak on any call that leads to the allocation.
func suppressedInRun(f finding.Finding, files *sources) bool {
	if f.Kind == finding.Leak {
		return slices.ContainsFunc(f.Trace, func(step finding.Step) bool { return files.file(step.File).Ignores(step.Line, f.Kind) })
	}
	return slices.ContainsFunc(finding.Kinds(), func(kind finding.Kind) bool {
		return kind.Family() == f.Kind.Family() && files.file(f.Location.File).Ignores(f.Location.Line, kind)
	})
}

// seenAtRunTime starts the context of an entry that only a run vouches for.
const seenAtRunTime = "run-"

func sightingOf(f finding.Finding, command string, files *sources) sighting {
	f.SourceLine = files.file(f.Location.File).Text(f.Location.Line)
	f.Evidence[0].Command = command
	entry := entryOf(f, files)
	if f.Location.File == "" {
		entry.File = cmp.Or(f.Location.Module, entry.File)
	}
	// With no function or line, only the message tells one crash from another.
	if f.Location.Function == "" && f.Location.File == "" {
		entry.Code = f.Fingerprint
	}
	// Uses at one line after different frees are different bugs.
	free, _ := crash.FreedAt(f)
	entry.Context = seenAtRunTime + finding.Digest(entry.Context, free.Function, files.file(free.File).Code(free.Line))
	return sighting{f, entry}
}
