package build

import (
	"path/filepath"
	"slices"
	"strings"
)

// command is one run of a program.
type command struct {
	dir  string
	args []string // never empty
	env  []string
}

var (
	compilerName = newLazyRegexp(`^(?:(.+)-)?(cc|gcc|clang|tcc|icx|c\+\+|g\+\+|clang\+\+|icpx)(?:-?[\d.]+)?(?:-posix|-win32)?$`)
	linkerName   = newLazyRegexp(`^(?:.+-)?ld(?:\.[a-z]+)?(?:-[\d.]+)?$`)
	archiverName = newLazyRegexp(`^(?:.+-)?ar(?:-[\d.]+)?$`)
	launcherName = anyOf("s?ccache", "distcc", "icecc", "buildcache")
	targetTriple = newLazyRegexp(`^(?:x86_64|i[3-6]86|aarch64|arm|thumb|riscv|mips|powerpc|ppc|s390x|sparc|loongarch|m68k|wasm)\w*-.+$|^(?:avr|msp430)`)
)

func isLauncher(program string) bool { return launcherName.MatchString(filepath.Base(program)) }

// withoutLaunchers strips ccache and its kin from the front of a command.
func (c command) withoutLaunchers() command {
	for len(c.args) > 1 && isLauncher(c.args[0]) {
		c.args = c.args[1:]
		if strings.HasPrefix(c.args[0], "-") { // distcc alone means cc
			c.args = slices.Concat([]string{"cc"}, c.args)
		}
	}
	return c
}

func (c command) program() string { return filepath.Base(c.args[0]) }

// isBuildTool reports whether the command compiles, links or archives.
func (c command) isBuildTool() bool {
	name := c.withoutLaunchers().program()
	return compilerName.MatchString(name) || linkerName.MatchString(name) || archiverName.MatchString(name)
}

// interpret gives what the command makes. A program that is neither an archiver
// nor a linker is taken for a compiler.
func (c command) interpret() (units []Unit, link *Link, err error) {
	c = c.withoutLaunchers()
	words, err := expandResponseFiles(c.dir, c.args[1:])
	if err != nil {
		return nil, nil, err
	}
	if archiverName.MatchString(c.program()) {
		return nil, parseArchiver(c.dir, words), nil
	}
	parsed := parseArguments(words)
	if parsed.stage == stageNoCode || parsed.output == "/dev/null" {
		return nil, nil, nil
	}
	link = &Link{Output: c.outputPath(parsed.output, "a.out")}
	for _, in := range parsed.inputs {
		switch {
		case in.path == "-" || in.path == "/dev/null" || in.language == foreign:
		case in.language == "":
			if path := c.linkerInput(in.path, parsed.libraryDirs); path != "" {
				link.Inputs = append(link.Inputs, path)
			} else {
				link.Libraries = append(link.Libraries, in.path)
			}
		default:
			unit := c.unit(in, parsed)
			units = append(units, unit)
			link.Inputs = append(link.Inputs, unit.Object)
		}
	}
	if parsed.stage != stageLink || len(link.Inputs) == 0 {
		link = nil
	}
	return units, link, nil
}

func (c command) unit(in input, parsed arguments) Unit {
	unit := Unit{Source: absolute(c.dir, in.path), Dir: c.dir, Language: in.language}
	if in.language == C && parsed.language == "" && strings.Contains(c.program(), "++") {
		unit.Language = CXX
	}
	unit.Flags = slices.Concat(c.crossFlags(), parsed.flags, c.searchPathFlags(unit.Language))
	if parsed.stage == stageLink {
		unit.Object = c.outputPath(parsed.output, "a.out") + temporaryObjectMark + unit.Source
	} else {
		unit.Object = c.outputPath(parsed.output, stem(in.path)+".o")
	}
	return unit
}

// temporaryObjectMark stands between a program and a source in the name of an
// object that was compiled and linked by one command.
const temporaryObjectMark = "//"

func (c command) outputPath(output, byDefault string) string {
	if output == "" {
		output = byDefault
	}
	return realPath(absolute(c.dir, output))
}

// linkerInput gives the file for a path or -lNAME, or "" for a library of the system.
func (c command) linkerInput(word string, libraryDirs []string) string {
	name, isLibrary := strings.CutPrefix(word, "-l")
	if !isLibrary {
		return realPath(absolute(c.dir, word))
	}
	for _, dir := range libraryDirs {
		dir = absolute(c.dir, dir) + "/"
		if path := firstFile(dir+"lib"+name+".so", dir+"lib"+name+".a", dir+strings.TrimPrefix(name, ":")); path != "" {
			return realPath(path)
		}
	}
	return ""
}

// crossFlags makes clang compile for the machine that a cross compiler is named
// after. The compiler is never run to ask: a compile database may come from a stranger.
func (c command) crossFlags() []string {
	m := compilerName.FindStringSubmatch(c.program())
	if m == nil || !targetTriple.MatchString(m[1]) {
		return nil
	}
	triple := m[1]
	flags := []string{"--target=" + triple}
	if !strings.Contains(c.args[0], "/") {
		return flags
	}
	prefix := filepath.Dir(filepath.Dir(realPath(absolute(c.dir, c.args[0]))))
	root := filepath.Join(prefix, triple)
	switch {
	case isDir(root + "/sysroot"):
		return append(flags, "--gcc-toolchain="+prefix, "--sysroot="+root+"/sysroot")
	case isDir(root + "/libc"):
		return append(flags, "--gcc-toolchain="+prefix, "--sysroot="+root+"/libc")
	case isDir(root + "/include"):
		return append(flags, "-idirafter", root+"/include")
	case isDir(prefix + "/lib/" + triple + "/include"):
		return append(flags, "-idirafter", prefix+"/lib/"+triple+"/include")
	}
	return flags
}

// searchPathFlags turns the include paths that a build set in the environment into flags.
func (c command) searchPathFlags(language Language) []string {
	var flags []string
	for _, entry := range c.env {
		name, value, _ := strings.Cut(entry, "=")
		for _, dir := range filepath.SplitList(value) {
			switch {
			case name == "CPATH":
				flags = append(flags, "-I"+absolute(c.dir, dir))
			case name == "C_INCLUDE_PATH" && language == C, name == "CPLUS_INCLUDE_PATH" && language == CXX:
				flags = append(flags, "-isystem", absolute(c.dir, dir))
			}
		}
	}
	return flags
}

// parseArchiver reads ar's arguments, and gives nil unless they add members.
func parseArchiver(dir string, words []string) *Link {
	var operation string
	var files []string
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "--plugin" || word == "--target":
			i++
		case strings.HasPrefix(word, "--"):
		case operation == "" || strings.HasPrefix(word, "-"):
			operation += word
		default:
			files = append(files, realPath(absolute(dir, word)))
		}
	}
	if !strings.ContainsAny(operation, "rq") || len(files) < 2 {
		return nil
	}
	return &Link{Output: files[0], Inputs: files[1:], Archive: true, extends: exists(files[0])}
}
