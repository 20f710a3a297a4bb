package build

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// hindering matches the options with which a program cannot have AddressSanitizer, or its reports have no lines.
var hindering = anyOf(`-s`, `-static(-pie)?`, `-Wl,(-s|--strip-(all|debug)|--no-undefined|-z,defs)`, `-fsanitize=(thread|memory|leak)`, `-f(debug|file)-prefix-map=.*`)

// AsStandIn adapts the arguments that a build meant for another compiler. Debug information names root for files under
// copied, and programs find the libraries that were built there before any that LD_LIBRARY_PATH names.
func AsStandIn(args []string, dir, root, copied string) []string {
	own := []string{"-w", "-Wno-everything", "-gline-tables-only", "-U_FORTIFY_SOURCE"}
	if copied != "" {
		own = append(own, "-fdebug-prefix-map="+copied+"="+root)
		parsed := parseArguments(args)
		for _, in := range parsed.inputs {
			if strings.Contains(filepath.Base(in.path), ".so") {
				parsed.libraryDirs = append(parsed.libraryDirs, filepath.Dir(in.path))
			}
		}
		for _, library := range parsed.libraryDirs {
			if library = absolute(dir, library); within(copied, library) && parsed.stage == stageLink {
				own = append(own, "-Wl,--disable-new-dtags,-rpath,"+library)
			}
		}
	}
	return slices.Concat(withoutFlags(args, hindering.MatchString), []string{"--start-no-unused-arguments"}, own, []string{"--end-no-unused-arguments"})
}

// WithoutRefused drops the options that clang's driver will not take, such as those that only gcc has.
func WithoutRefused(ctx context.Context, driver string, args []string) []string {
	output, _ := exec.CommandContext(ctx, driver, slices.Concat([]string{"-###"}, args)...).CombinedOutput() // it is expected to fail
	refused := refusedFlags(string(output), args)
	return withoutFlags(args, func(flag string) bool {
		_, drop := refused[flag]
		return drop
	})
}
