package tool

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/finding"
)

// Kinds that only rules give.
const (
	AnyOverflow finding.Kind = "buffer-overflow" // the peers do not say which memory overflows
	notAnalysed finding.Kind = "not-analysed"
)

// rule gives the kind of the messages that contain one of some texts. The first rule that fits is taken.
type rule struct {
	kind  finding.Kind
	texts []string
}

func when(kind finding.Kind, texts ...string) rule { return rule{kind, texts} }

func clangRules() []rule {
	return []rule{
		when(AnyOverflow, "ArrayBound", "cstring.OutOfBounds", "cplusplus.PlacementNew"),
		when(finding.UseAfterFree, "Use of memory after it is", "cplusplus.InnerPointer"),
		when(finding.DoubleFree, "Attempt to free released", "Attempt to delete released", "Attempt to release already"),
		when(finding.Leak, "Potential leak", "Potential memory leak"),
		when(finding.MismatchedFree, "unix.MismatchedDeallocator"),
		when(finding.InvalidFree, "not memory allocated by", "is offset by", "should not be deallocated"),
		when(finding.UseAfterReturn, "core.StackAddressEscape"),
		when(finding.NullDeref, "core.NullDereference", "core.NonNullParamChecker", "cstring.NullArg", "pointer is null"),
		when(finding.UninitializedRead, "core.uninitialized", "garbage value", "uninitialized value", "undefined pointer value"),
	}
}

func cppcheckRules() []rule {
	return []rule{
		when(notAnalysed, "[syntaxError]", "[internalError]", "[internalAstError]", "[cppcheckError]", "[unknownMacro]", "[preprocessorErrorDirective]"),
		when(AnyOverflow, "[arrayIndexOutOfBounds", "[bufferAccessOutOfBounds]", "[negativeIndex]", "[ctuArrayIndex]", "[containerOutOfBounds]"),
		when(finding.UseAfterFree, "[deallocuse]", "[deallocret]", "[invalidContainer"),
		when(finding.DoubleFree, "[doubleFree]", "[deallocDealloc]"),
		when(finding.Leak, "[memleak", "[leakReturnValNotUsed]", "[leakNoVarFunctionCall]"),
		when(finding.MismatchedFree, "[mismatchAllocDealloc]"),
		when(finding.InvalidFree, "[autovarInvalidDeallocation]", "[invalidFree]"),
		when(finding.UseAfterReturn, "[returnDanglingLifetime]", "[danglingLifetime]", "[invalidLifetime]", "[autoVariables]", "[returnReference]"),
		when(finding.NullDeref, "[nullPointer]", "[nullPointerRedundantCheck]", "[ctunullpointer]"),
		when(finding.UninitializedRead, "[uninitvar]", "[uninitdata]", "[uninitStructMember]", "[legacyUninitvar]", "[ctuuninitvar]"),
	}
}

func gccRules() []rule {
	return []rule{
		when(AnyOverflow, "-Wanalyzer-out-of-bounds", "-Wstringop-overflow", "-Wstringop-overread", "-Warray-bounds"),
		when(finding.UseAfterFree, "-Wanalyzer-use-after-free"),
		when(finding.DoubleFree, "-Wanalyzer-double-free"),
		when(finding.Leak, "-Wanalyzer-malloc-leak"),
		when(finding.MismatchedFree, "-Wanalyzer-mismatching-deallocation"),
		when(finding.InvalidFree, "-Wanalyzer-free-of-non-heap", "-Wfree-nonheap-object"),
		when(finding.UseAfterReturn, "-Wanalyzer-use-of-pointer-in-stale-stack-frame", "-Wreturn-local-addr"),
		when(finding.NullDeref, "-Wanalyzer-null-dereference", "-Wanalyzer-null-argument"),
		when(finding.UninitializedRead, "-Wanalyzer-use-of-uninitialized-value"),
	}
}

func classify(rules []rule, message string) finding.Kind {
	for _, r := range rules {
		if slices.ContainsFunc(r.texts, func(text string) bool { return strings.Contains(message, text) }) {
			return r.kind
		}
	}
	return ""
}

var diagnosticLine = regexp.MustCompile(`(?m)^(.+?):(\d+):\d+: (warning|note): (.*)$`)

// diagnostics reads a compiler's kind of output: warnings, each followed by its
// notes. Warnings that are not about memory errors are dropped.
func diagnostics(rules func() []rule) func(Output) Result {
	return func(out Output) Result {
		var warnings []Warning
		var err error
		for _, match := range diagnosticLine.FindAllStringSubmatch(string(out.Stderr), -1) {
			if match[3] == "warning" {
				warnings = append(warnings, Warning{Kind: classify(rules(), match[4]), Message: match[4]})
			}
			if len(warnings) > 0 {
				line, _ := strconv.Atoi(match[2]) // one too large matches no mark
				last := &warnings[len(warnings)-1]
				last.Places = append(last.Places, finding.Location{File: match[1], Line: line})
			}
		}
		if i := slices.IndexFunc(warnings, func(w Warning) bool { return w.Kind == notAnalysed }); i >= 0 {
			err = errors.New(warnings[i].Message)
		} else if out.ExitCode != 0 {
			err = out.Failure()
		}
		warnings = slices.DeleteFunc(warnings, func(w Warning) bool { return w.Kind == "" || w.Kind == notAnalysed })
		return Result{Warnings: warnings, Failure: err}
	}
}
