package build

import (
	"strings"
)

// arguments is a gcc or clang command line, sorted by what each word is for.
type arguments struct {
	flags       []string // those that bear on the code's meaning
	inputs      []input  // in order
	libraryDirs []string
	output      string
	language    Language // of the last -x
	stage       stage
}

// input is a file, or a library in the form "-lNAME".
type input struct {
	path     string
	language Language // empty for what goes to the linker
}

// stage is where the compiler stops.
type stage int

const (
	stageLink stage = iota
	stageCompile
	stageNoCode
)

var (
	// takesValue matches options whose value is the next word.
	takesValue = anyOf(
		`-[oxDUILlBFTuezA]`, `-M[FTQJ]`, `-X[a-z_-]+`, `-mllvm`, `-target`, `-arch`, `-framework`, `-rpath`, `-soname`,
		`-i(nclude|nclude-pch|macros|system|quote|dirafter|prefix|withprefix|withprefixbefore|sysroot|multilib|vfsoverlay)`,
		`--?(sysroot|param|specs|config|include|serialize-diagnostics)`, `-cxx-isystem`, `-gcc-toolchain`,
		`-aux-info`, `-dump(base|base-ext|dir)`, `-wrapper`)

	makesNoCode = anyOf(`-E`, `-MM?`, `-fsyntax-only`, `-###`, `-cc1(as)?`, `--(version|help.*|analyze|precompile)`,
		`-dump(version|fullversion|machine|specs)`, `--?print-.*`)

	// irrelevant matches options that memward's own replace, that would write
	// into the user's tree, or that would load code into clang.
	irrelevant = anyOf(
		// Optimisation, debugging and warnings.
		`-O.*`, `-g(|[0-3]|gdb.*|lldb|dwarf.*|split-dwarf.*|line-.*|z.*|no-.*|codeview|modules|en-.*|stabs.*|record-.*)`,
		`-W.*`, `-w`, `--?pedantic.*`, `-f(no-)?(diagnostics-|color-diag|ansi-escape|message-length|max-errors|show-|caret-).*`,
		`-f(debug|file|macro|coverage)-(prefix-map|compilation-dir).*`, `-f(no-)?(standalone-debug|limit-debug-info|debug-.*)`,
		`-f(no-)?(lto.*|fat-lto-objects|whole-program.*|virtual-function-elimination|split-lto-unit)`, `--param.*`, `-mllvm`,
		// Instrumentation and hardening, which would add code or hide a bug.
		`-f(no-)?(sanitize|profile-|cs-profile|auto-profile|memory-profile|coverage-|test-coverage|xray-|instrument-).*`,
		`--?coverage`, `-pg?`, `-f(no-)?(stack-protector.*|stack-clash-protection|trivial-auto-var-init.*|trapv|hardened)`,
		`-D_FORTIFY_SOURCE(=.*)?`, `-f(no-)?(builtin.*|pic|PIC|pie|PIE|common)`,
		// Other outputs.
		`-M.*`, `--?save-(temps|stats).*`, `-f(time-|stack-usage|dump-|opt-|save-optimization|optimization-record|proc-stat).*`,
		`-f(crash-diagnostics|callgraph-info|modules-cache-path|module-output|deps-|module-mapper).*`, `-fmodules(-ts)?`,
		`--?serialize-diagnostics`, `-aux-info`, `-dump.*`, `-emit-.*`, `-fembed-bitcode.*`, `-v`, `-H`, `-pipe`, `-R.*`,
		// Other tools and plug-ins.
		`-B.*`, `--?(specs|config).*`, `-wrapper`, `-f(pass-)?plugin.*`, `-include-pch`, `-fpch-.*`, `-f(no-)?integrated-.*`,
		// Linking.
		`-X(linker|assembler)`, `-(shared|static).*`, `-(no-)?pie`, `-[rsuez]`, `-T.*`, `-rdynamic`, `-rpath`, `-soname`,
		`-no(stdlib|startfiles|defaultlibs)`, `-fuse-.*(ld|linker).*`, `-framework`)

	// loadsFile matches the options behind -Xclang that name a plug-in or a precompiled header.
	loadsFile = anyOf(`-load`, `-(add-)?plugin.*`, `-include-pch`)

	marksSharedLibrary = anyOf(`-DPIC`, `-D\w+_EXPORTS`)
)

func anyOf(patterns ...string) *lazyRegexp {
	return newLazyRegexp(`^(?:` + strings.Join(patterns, "|") + `)$`)
}

// parseArguments reads a compiler's arguments, without the compiler's own name.
func parseArguments(words []string) arguments {
	var a arguments
	words = unwrapPreprocessorOptions(words)
	for i := 0; i < len(words); i++ {
		option := words[i]
		switch {
		case option == "":
		case option == "-" || option[0] != '-':
			a.addInput(option)
		case !takesValue.MatchString(option):
			a.addOption(option)
		case i+1 == len(words): // its value is missing
		case option == "-Xclang" && loadsFile.MatchString(words[i+1]):
			i += 3
		case len(option) == 2 && strings.ContainsAny(option, "oxDUILl"): // the same as when joined
			i++
			if words[i] != "" {
				a.addOption(option + words[i])
			}
		case option == "-include":
			// Passed on by the driver, it would prefer a .gch that gcc precompiled.
			i++
			a.flags = append(a.flags, "-Xpreprocessor", option, "-Xpreprocessor", words[i])
		default:
			i++
			if !irrelevant.MatchString(option) {
				a.flags = append(a.flags, option, words[i])
			}
		}
	}
	return a
}

func (a *arguments) addInput(path string) {
	language := a.language
	if language == "" {
		language = languageOf(path)
	}
	a.inputs = append(a.inputs, input{path, language})
}

func (a *arguments) addOption(option string) {
	switch name, value := option[:2], option[2:]; {
	case option == "-c" || option == "-S":
		a.stage = max(a.stage, stageCompile)
	case makesNoCode.MatchString(option):
		a.stage = stageNoCode
	case name == "-o":
		a.output = value
	case name == "-x":
		a.language = languageNamed(value)
	case name == "-L":
		a.libraryDirs = append(a.libraryDirs, value)
	case name == "-l":
		a.inputs = append(a.inputs, input{path: option})
	case strings.HasPrefix(option, "-Wl,"):
		for _, word := range strings.Split(option, ",")[1:] {
			if strings.HasSuffix(word, ".a") && !strings.HasPrefix(word, "-") {
				a.inputs = append(a.inputs, input{path: word})
			}
		}
	case strings.HasPrefix(option, "-std="):
		// Every supported clang knows the drafts' names; the older ones know no others.
		a.flags = append(a.flags, strings.NewReplacer("++23", "++2b", "++26", "++2c", "23", "2x").Replace(option))
	case !irrelevant.MatchString(option):
		a.flags = append(a.flags, option)
	}
}

// unwrapPreprocessorOptions turns -Wp,A,B into ordinary options.
func unwrapPreprocessorOptions(words []string) []string {
	var plain []string
	for _, word := range words {
		list, wrapped := strings.CutPrefix(word, "-Wp,")
		if !wrapped {
			plain = append(plain, word)
			continue
		}
		for option := range strings.SplitSeq(list, ",") {
			if option == "-MD" || option == "-MMD" {
				option = "-MF" // here they take a file name
			}
			plain = append(plain, option)
		}
	}
	return plain
}
