// Package instrument makes code fit for fuzzing: it gives clang's flags and the runtime, and edits what clang compiles.
package instrument

import (
	"embed"
	"slices"
	"strings"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/llvm"
)

//go:embed runtime/*.c runtime/*.h
var runtime embed.FS

// Runtime is the C that goes last in the link of a program, or of a shared library.
func Runtime(library bool) string {
	source, names := "", []string{"shared.h", "coverage.c", "compare.c", "machine_amd64.c", "signals.c", "server.c", "join.c", "harness.c", "start.c", "module.c"}
	if library {
		source, names = "#define LIBRARY\n", []string{"module.c"}
	}
	for _, name := range names {
		text, _ := runtime.ReadFile("runtime/" + name) // it is embedded
		source += string(text)
	}
	return source
}

// Flags go after the user's own. They reach past the driver, which would link a sanitizer's runtime for coverage.
// Link-time optimisation would put counters behind the runtime's padding.
func Flags() []string {
	return strings.Fields(`-fno-sanitize=fuzzer,fuzzer-no-link -fno-lto
		-Xclang -fsanitize-coverage-type=3 -Xclang -fsanitize-coverage-inline-8bit-counters
		-Xclang -fsanitize-coverage-pc-table -Xclang -fsanitize-coverage-trace-cmp`)
}

// Macro is the flag by which code knows that it is built for fuzzing.
const Macro = "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"

// Exports is the linker's flag that lets libraries loaded at run time find the runtime.
const Exports = "-Wl,--export-dynamic-symbol=__sanitizer_cov_*,--export-dynamic-symbol=" + tracing

const (
	tracing     = "__memward_tracing"
	tracePrefix = "__sanitizer_cov_trace_"
)

// Edit rewrites a bitcode file. Comparisons are traced only while the fuzzer asks for it, calls that may compare memory
// are traced too, and the file's constants go into its dictionary.
func Edit(library *llvm.Library, input, output string) error {
	editor, err := library.Edit(input)
	if err != nil {
		return err
	}
	defer editor.Close()
	if err := editor.Link([]byte("@" + tracing + " = weak global i64 0")); err != nil {
		return err
	}
	code := editor.Read()
	for index, function := range code.Functions {
		if function.Defined() {
			gateTracing(editor.Body(int32(index)), code, function)
		}
	}
	editor.AddSection(tokenSection, encodeTokens(tokensOf(code)))
	return editor.Save(output, "__memward_fuzz_")
}

func gateTracing(body *llvm.Body, code *ir.Module, function *ir.Function) {
	for id := range int32(len(function.Instrs)) {
		in, call := &function.Instrs[id], body.At(id)
		idle := func() llvm.Test {
			return llvm.Test{Quick: []*llvm.Code{llvm.Variable(tracing, 1).Load(8, false).Is(ir.Equal, llvm.Number(0))}}
		}
		switch name := calleeOf(code, in); {
		case isComparisonTrace(name):
			body.Require(call, idle(), llvm.Call(name, llvm.Operand(call, 0), llvm.Operand(call, 1)), true)
			body.Erase(call)
		case mayCompareMemory(name, in):
			length := llvm.Number(0)
			if len(in.Args) > 3 && in.Args[3].Shape.Class == ir.Int {
				length = llvm.Operand(call, 2).AsWord()
			}
			body.Require(call, idle(), llvm.Call(tracePrefix+"memory", llvm.Operand(call, 0), llvm.Operand(call, 1), length), true)
		}
	}
}

func calleeOf(code *ir.Module, in *ir.Instr) string {
	if in.Op != ir.Call && in.Op != ir.Invoke || in.Args[0].Kind != ir.FunctionAddress {
		return ""
	}
	return code.Functions[in.Args[0].Index].Name
}

func isComparisonTrace(callee string) bool {
	kind, traces := strings.CutPrefix(callee, tracePrefix)
	return traces && (kind == "switch" || strings.Contains(kind, "cmp"))
}

// mayCompareMemory knows a program's own strcmp by its shape: two pointers and perhaps a length in, a number out.
func mayCompareMemory(callee string, in *ir.Instr) bool {
	if callee == "" || len(in.Args) < 3 || len(in.Args) > 4 || in.Args[1].Shape.Class != ir.Pointer || in.Args[2].Shape.Class != ir.Pointer {
		return false
	}
	if slices.Contains([]string{"strstr", "strcasestr"}, callee) {
		return true
	}
	return in.Shape.Class == ir.Int && in.Shape.Bits <= 32 && (len(in.Args) == 3 || in.Args[3].Shape.Class == ir.Int) &&
		!strings.HasPrefix(callee, "llvm.") && !strings.HasPrefix(callee, "__") && !strings.Contains(callee, "printf") && !strings.HasPrefix(callee, "fputs")
}
