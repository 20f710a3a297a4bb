package report

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/memward/memward/internal/finding"
)

// object is a part of a SARIF log. Its keys are written in sorted order.
type object = map[string]any

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

func sarifOf(r finding.Report, version string) object {
	var rules []object
	for _, class := range finding.Classes() {
		rules = append(rules, sarifRule(class))
	}
	results := []object{}
	for _, f := range r.Findings {
		results = append(results, sarifResult(f))
	}
	notifications := slices.Concat(
		sarifNotifications("warning", "Skipped", r.Stats.SkippedFiles),
		sarifNotifications("warning", "Skipped", r.Stats.SkippedFunctions),
		sarifNotifications("note", "Cut short", r.Stats.CutShortFunctions),
	)
	invocation := object{"executionSuccessful": true}
	if notifications != nil {
		invocation["toolExecutionNotifications"] = notifications
	}
	return object{
		"$schema": sarifSchema,
		"version": "2.1.0",
		"runs": []object{{
			"tool": object{"driver": object{
				"name": "memward", "version": version, "informationUri": "https://github.com/memward/memward", "rules": rules,
			}},
			"columnKind":  "utf16CodeUnits",
			"invocations": []object{invocation},
			"results":     results,
			"properties":  object{"stats": r.Stats},
		}},
	}
}

func sarifRule(class finding.Class) object {
	tags := []string{"security", "correctness"}
	for _, cwe := range class.CWEs {
		tags = append(tags, fmt.Sprintf("external/cwe/cwe-%d", cwe))
	}
	// GitHub reads these scores as high, medium and low.
	scores := map[finding.Severity]string{finding.High: "8.1", finding.Medium: "5.5", finding.Low: "3.3"}
	help := fmt.Sprintf("%s %s\n\nTo accept one finding, write above its line: `// memward:ignore %s REASON`", class.Meaning, class.Remedy, class.Kind)
	return object{
		"id":                   class.Kind,
		"name":                 strings.ReplaceAll(class.Title, " ", "_"),
		"shortDescription":     object{"text": class.Title},
		"fullDescription":      object{"text": class.Meaning},
		"help":                 object{"text": help, "markdown": help},
		"helpUri":              fmt.Sprintf("https://cwe.mitre.org/data/definitions/%d.html", class.CWEs[0]),
		"defaultConfiguration": object{"level": sarifLevel(class.Severity)},
		"properties":           object{"tags": tags, "security-severity": scores[class.Severity]},
	}
}

func sarifLevel(severity finding.Severity) string {
	if severity == finding.High {
		return "error"
	}
	return "warning"
}

func sarifResult(f finding.Finding) object {
	message := f.Message
	if text := trigger(f); text != "" {
		message += "; " + text
	}
	if f.Review != nil {
		message += "; " + describeReview(*f.Review)
	}
	result := object{
		"ruleId":    f.Kind,
		"ruleIndex": slices.Index(finding.Kinds(), f.Kind),
		"level":     sarifLevel(f.Severity),
		"message":   sarifMessage(message),
		"locations": []object{sarifLocation(f.Location, f.SourceLine)},
		// GitHub reads only primaryLocationLineHash, and its upload action computes that one itself.
		"partialFingerprints": object{"memwardId/v1": f.ID},
		"properties":          object{"cwe": f.CWE, "severity": f.Severity, "status": f.Status},
	}
	var flows []object
	if len(f.Trace) > 0 {
		flows = append(flows, sarifFlow(f.Trace))
	}
	for _, evidence := range f.Evidence {
		if tellsMore(evidence, f) {
			flow := sarifFlow(evidence.Trace)
			flow["message"] = sarifMessage(describeSighting(evidence) + ": " + evidence.Message)
			flows = append(flows, flow)
		}
		if evidence.Growth != nil {
			result["message"] = sarifMessage(f.Message + ": " + describeGrowth(*evidence.Growth))
		}
	}
	var causes []object
	for i, cause := range f.Causes {
		location := sarifLocation(cause.Location, "")
		location["id"], location["message"] = i+1, sarifMessage(fmt.Sprintf("Cause %d: %s. %s", i+1, cause.Reason, cause.Fix))
		causes = append(causes, location)
	}
	if causes != nil {
		result["relatedLocations"] = causes
	}
	if flows != nil {
		result["codeFlows"] = flows
	}
	if count := timesSeen(f); count > 0 {
		result["occurrenceCount"] = count
	}
	return result
}

func sarifFlow(trace []finding.Step) object {
	var steps []object
	for _, step := range trace {
		location := sarifLocation(step.Location, "")
		location["message"] = sarifMessage(cmp.Or(step.Message, string(step.Event)))
		steps = append(steps, object{"location": location})
	}
	return object{"threadFlows": []object{{"locations": steps}}}
}

func sarifNotifications(level, what string, gaps []finding.Gap) []object {
	var notifications []object
	for _, gap := range gaps {
		notifications = append(notifications, object{
			"level":     level,
			"message":   sarifMessage(what + ": " + describeGap(gap)),
			"locations": []object{sarifLocation(gap.Location, "")},
		})
	}
	return notifications
}

// sarifLocation gives a column only with the line's text, since ours count bytes.
func sarifLocation(l finding.Location, sourceLine string) object {
	location := object{}
	if l.Function != "" {
		location["logicalLocations"] = []object{{"name": l.Function, "kind": "function"}}
	}
	if l.File == "" {
		if l.Module != "" {
			location["physicalLocation"] = object{"artifactLocation": sarifArtifact(l.Module), "address": object{"relativeAddress": l.Offset}}
		}
		return location
	}
	physical := object{"artifactLocation": sarifArtifact(l.File)}
	if l.Line > 0 {
		region := object{"startLine": l.Line}
		if l.Column > 0 && l.Column <= len(sourceLine) {
			region["startColumn"] = 1 + len(utf16.Encode([]rune(sourceLine[:l.Column-1])))
		}
		physical["region"] = region
	}
	location["physicalLocation"] = physical
	return location
}

func sarifArtifact(path string) object {
	// A colon could be taken for the end of a scheme.
	escaped := strings.ReplaceAll((&url.URL{Path: path}).EscapedPath(), ":", "%3A")
	if filepath.IsAbs(path) {
		return object{"uri": "file://" + escaped}
	}
	return object{"uri": escaped, "uriBaseId": "%SRCROOT%"}
}

// sarifMessage escapes what SARIF would read as a placeholder or a link.
func sarifMessage(text string) object {
	return object{"text": strings.NewReplacer("{", "{{", "}", "}}", "[", `\[`, "]", `\]`, `\`, `\\`).Replace(text)}
}
