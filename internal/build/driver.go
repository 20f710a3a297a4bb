package build

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Step is a program that clang's driver would run, with its arguments.
type Step []string

// MayCompile reports whether a compiler's arguments may turn C or C++ into code. If not, they only link, preprocess or ask.
func MayCompile(args []string) bool {
	return !slices.ContainsFunc(args, func(arg string) bool { return arg == "-###" || arg == "--version" }) &&
		slices.ContainsFunc(args, func(arg string) bool {
			language := languageOf(arg)
			return language == C || language == CXX || strings.HasPrefix(arg, "-x") || strings.HasPrefix(arg, "--language") || strings.HasPrefix(arg, "@")
		})
}

// RecordsItself reports whether the driver is to write an entry for a compile database, which it does only in a real run.
func RecordsItself(args []string) bool {
	return !slices.Contains(args, "-") &&
		slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-MJ") || arg == "-gen-cdb-fragment-path" })
}

// Steps asks clang's driver what it would run, with its temporary files in scratch. It also gives what the driver would
// print. It reports false if the driver has more to say than warnings, which it does best when it is run for real.
func Steps(ctx context.Context, driver string, args []string, scratch string) (steps []Step, messages string, ok bool) {
	cmd := exec.CommandContext(ctx, driver, slices.Concat([]string{"-###"}, args)...)
	cmd.Env = append(os.Environ(), "TMPDIR="+scratch)
	var listing, answer bytes.Buffer
	cmd.Stderr, cmd.Stdout = &listing, &answer
	if cmd.Run() != nil || answer.Len() > 0 {
		return nil, "", false
	}
	steps, lines := parseSteps(listing.String())
	isVerbose := slices.Contains(args, "-v") || slices.Contains(args, "--verbose")
	for _, line := range lines {
		if strings.Contains(line, "error: ") {
			return nil, "", false
		}
		if isVerbose || strings.Contains(line, "warning: ") || strings.Contains(line, "note: ") {
			messages += line + "\n"
		}
	}
	return steps, messages, true
}

// parseSteps reads the output of -###: a line of quoted words for each step, among other lines.
func parseSteps(listing string) (steps []Step, others []string) {
	for listing != "" {
		var step Step
		for strings.HasPrefix(listing, ` "`) {
			var word []byte
			at := 2
			for ; at < len(listing) && listing[at] != '"'; at++ {
				if listing[at] == '\\' && at+1 < len(listing) {
					at++
				}
				word = append(word, listing[at])
			}
			step, listing = append(step, string(word)), listing[min(at+1, len(listing)):]
		}
		var line string
		if line, listing, _ = strings.Cut(listing, "\n"); step != nil {
			steps = append(steps, step)
		} else if line != " (in-process)" {
			others = append(others, line)
		}
	}
	return steps, others
}

// String writes a step as the driver's -v does.
func (s Step) String() string {
	escape := strings.NewReplacer(`"`, `\"`, `\`, `\\`, `$`, `\$`)
	var line string
	for i, word := range s {
		if i == 0 || strings.ContainsAny(word, ` "\$`) {
			word = `"` + escape.Replace(word) + `"`
		}
		line += " " + word
	}
	return line
}

// IsClang reports whether the step is clang's own compiler or assembler, which explain their failures themselves.
func (s Step) IsClang() bool { return len(s) > 1 && strings.HasPrefix(s[1], "-cc1") }

// Output is the file that the step writes, or "".
func (s Step) Output() string { return s.value("-o") }

// Source is a compiler step's input. The driver puts it last, after its language.
func (s Step) Source() string { return s[len(s)-1] }

func (s Step) value(option string) string {
	if at := slices.Index(s, option); at >= 0 && at+1 < len(s) {
		return s[at+1]
	}
	return ""
}

func isCodeAction(word string) bool {
	return word == "-emit-obj" || word == "-S" || word == "-emit-llvm" || word == "-emit-llvm-bc"
}

// Links reports whether the step makes a program or a shared library.
func (s Step) Links() bool {
	return !s.IsClang() && s.value("-m") == "elf_x86_64" && !slices.Contains(s, "-r")
}

// Optimises reports whether the step takes C or C++ through the optimiser, for x86-64 Linux.
func (s Step) Optimises() bool {
	if len(s) < 5 || s[1] != "-cc1" || s[len(s)-3] != "-x" || s.Output() == "" || !slices.ContainsFunc(s, isCodeAction) || slices.Contains(s, "-disable-llvm-passes") {
		return false
	}
	triple, language := s.value("-triple"), languageNamed(s[len(s)-2])
	// With -save-temps the optimiser's step starts from bitcode.
	return (language == C || language == CXX || s[len(s)-2] == "ir" && (slices.Contains(s, "-save-temps=cwd") || slices.Contains(s, "-save-temps=obj"))) &&
		strings.HasPrefix(triple, "x86_64-") && (strings.HasSuffix(triple, "-linux-gnu") || strings.HasSuffix(triple, "-linux"))
}

// AddsChecks reports whether the step Optimises with AddressSanitizer and its usual shadow memory.
func (s Step) AddsChecks() bool {
	sanitizes := slices.ContainsFunc(s, func(word string) bool {
		list, ok := strings.CutPrefix(word, "-fsanitize=")
		return ok && slices.Contains(strings.Split(list, ","), "address")
	})
	unusual := slices.ContainsFunc(s, func(word string) bool {
		return slices.ContainsFunc([]string{"-asan-mapping", "-asan-force-", "-asan-optimize-callbacks", "-asan-kernel"},
			func(option string) bool { return strings.HasPrefix(word, option) })
	})
	return sanitizes && !unusual && s.Optimises()
}

// UpToCode is the first half of a step that Optimises: all but the code generator.
func (s Step) UpToCode(bitcode string) Step {
	first := slices.DeleteFunc(s.WritingTo(bitcode), isCodeAction)
	return slices.Insert(first, len(first)-3, "-emit-llvm-bc")
}

// UpToChecks is UpToCode for a step that AddsChecks. Each check is left as a call.
func (s Step) UpToChecks(bitcode string) Step {
	first := s.UpToCode(bitcode)
	return slices.Insert(first, len(first)-3, "-mllvm", "-asan-instrumentation-with-call-threshold=0")
}

// FromChecks is the second half: the code generator alone. It leaves the first half's records as they are.
func (s Step) FromChecks(bitcode string) (second Step) {
	for at := 0; at < len(s)-3; at++ {
		if slices.Contains([]string{"-serialize-diagnostic-file", "-opt-record-file"}, s[at]) {
			at++
		} else if !strings.HasPrefix(s[at], "-ftime-trace") {
			second = append(second, s[at])
		}
	}
	return append(second, "-disable-llvm-passes", "-Wno-unknown-warning-option", "-x", "ir", bitcode)
}

// WritingTo is the step with another output.
func (s Step) WritingTo(path string) Step {
	other := slices.Clone(s)
	other[slices.Index(other, "-o")+1] = path
	return other
}

// UnitOf gives a source as a compiler run in dir with some arguments sees it. It reports false if that compiles no such file.
func UnitOf(dir string, commandLine []string, source string) (Unit, bool) {
	units, _, _ := command{dir: dir, args: commandLine}.interpret() // arguments that cannot be read name no unit
	at := slices.IndexFunc(units, func(u Unit) bool { return u.Source == absolute(dir, source) })
	if at < 0 {
		return Unit{}, false
	}
	units[at].Name = source
	return units[at], true
}
