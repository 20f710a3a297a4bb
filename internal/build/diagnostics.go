package build

import (
	"slices"
	"strings"
)

const buildOnce = "Build once, or run: memward scan --build 'make'"

var (
	// optionError matches the errors that have no place in the source.
	optionError = newLazyRegexp(`^(?:[^\s:]+: )?error: (.*)`)
	anyError    = newLazyRegexp(`(?m)^(?:(.*?:\d+):\d+: |[^\s:]+: )?(?:fatal )?error: (.*)$`)
	notFound    = newLazyRegexp(`^('.+') file not found`)
)

// refusedFlags gives the flags that clang's errors name, each with whether clang
// does not know it at all, as against refusing it for this language or target.
func refusedFlags(output string, flags []string) map[string]bool {
	refused := map[string]bool{}
	for line := range strings.Lines(output) {
		m := optionError.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		message, _, _ := strings.Cut(m[1], "did you mean")
		if flag := namedFlag(message, flags); flag != "" {
			refused[flag] = strings.HasPrefix(message, "unknown argument")
		}
	}
	return refused
}

// namedFlag finds the flag that a message quotes: whole, or else by its value.
func namedFlag(message string, flags []string) string {
	var quoted []string
	for i, part := range strings.Split(message, "'") {
		if i%2 == 1 && part != "" {
			quoted = append(quoted, part)
		}
	}
	for _, text := range quoted {
		if text[0] == '-' && slices.Contains(flags, text) && !strings.HasPrefix(text, "--target") {
			return text
		}
	}
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		tunes := strings.HasPrefix(name, "-m") || strings.HasPrefix(name, "-f") || name == "-std"
		if tunes && (slices.Contains(quoted, value) || slices.Contains(quoted, name+"=")) {
			return flag
		}
	}
	return ""
}

func newCompileError(unit Unit, output []byte, exit error) *CompileError {
	failure := &CompileError{Source: unit.Name, Output: string(output)}
	m := anyError.FindStringSubmatch(failure.Output)
	if m == nil {
		failure.Cause = "clang failed: " + firstLine(output, exit)
		return failure
	}
	place, message := m[1], m[2]
	if header := notFound.FindStringSubmatch(message); header != nil {
		failure.Cause = header[1] + " not found"
		failure.Hint = "The header may be generated. " + buildOnce
		if slices.ContainsFunc(unit.Flags, isForeignTarget) {
			failure.Hint = "The header may be generated, or belong to the cross compiler: name its files with -- --sysroot=DIR"
		}
		return failure
	}
	if line, inSource := strings.CutPrefix(place, unit.Source+":"); inSource {
		place = "line " + line
	}
	failure.Cause = message
	if place != "" {
		failure.Cause = place + ": " + message
	}
	failure.Hint = "If it needs other flags, give them after '--'. If only gcc can compile it, leave it out with --exclude."
	return failure
}

func isForeignTarget(flag string) bool {
	triple, ok := strings.CutPrefix(flag, "--target=")
	return ok && !strings.HasPrefix(triple, hostArchitecture()+"-linux")
}
