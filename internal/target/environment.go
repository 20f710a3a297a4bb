package target

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sanitizerEnvironment adds to the user's options. Of two values for an option, ASan takes the later.
func sanitizerEnvironment(getenv func(string) string, preset []Option, logPrefix, symbolizer string) []string {
	quote := `"`
	if strings.Contains(logPrefix, quote) {
		quote = "'"
	}
	logPath := "log_path=" + quote + logPrefix + quote
	variables := []string{
		"ASAN_OPTIONS=" + joinOptions(Format(preset), getenv("ASAN_OPTIONS"), logPath),
		// ASan reads these too, so reports still arrive when a test script sets ASAN_OPTIONS afresh.
		"LSAN_OPTIONS=" + joinOptions(getenv("LSAN_OPTIONS"), logPath),
	}
	if symbolizer != "" {
		variables = append(variables, "ASAN_SYMBOLIZER_PATH="+symbolizer)
	}
	return variables
}

// Preloading gives the variables that add a library to those that the user preloads. ASan's own would insist on being first.
func Preloading(getenv func(string) string, library string) []string {
	return []string{
		"LD_PRELOAD=" + joinOptions(getenv("LD_PRELOAD"), library),
		"ASAN_OPTIONS=" + joinOptions("verify_asan_link_order=0", getenv("ASAN_OPTIONS")),
	}
}

func joinOptions(lists ...string) string {
	return strings.Join(slices.DeleteFunc(lists, func(list string) bool { return list == "" }), ":")
}

// userLogPath is the file name that the user's options send reports to, or empty.
func userLogPath(getenv func(string) string) (path string) {
	option := regexp.MustCompile(`(\w+)=(?:"([^"]*)"|'([^']*)'|([^\s,:]*))`)
	for _, match := range option.FindAllStringSubmatch(getenv("ASAN_OPTIONS")+":"+getenv("LSAN_OPTIONS"), -1) {
		if match[1] == "log_path" {
			path = cmp.Or(match[2:]...)
		}
	}
	if path == "stderr" || path == "stdout" {
		return ""
	}
	return path
}

// FindSymbolizer is empty if there is none. ASan itself looks for no version but its own.
func FindSymbolizer(getenv func(string) string) (best string) {
	const name = "llvm-symbolizer"
	// The one without a version is the distribution's default, which may predate the user's clang.
	const unversioned = 15
	if chosen := getenv("ASAN_SYMBOLIZER_PATH"); chosen != "" {
		return chosen
	}
	newest := 0
	for _, dir := range filepath.SplitList(getenv("PATH")) {
		paths, _ := filepath.Glob(filepath.Join(dir, name+"*")) // a directory that is no pattern has no matches
		for _, path := range paths {
			version, _ := strconv.Atoi(strings.TrimPrefix(filepath.Base(path), name+"-")) // 0 for another program
			if filepath.Base(path) == name {
				version = unversioned
			}
			if _, err := exec.LookPath(path); err == nil && filepath.IsAbs(path) && version > newest {
				best, newest = path, version
			}
		}
	}
	return best
}
