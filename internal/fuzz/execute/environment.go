package execute

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// environment puts the user's own options after those that are ours to choose, and before those that we rely on.
func (c *cell) environment(p *Program, l launch) []string {
	chosen := fmt.Sprintf("symbolize=0:handle_abort=1:handle_sigill=1:handle_sigtrap=1:print_legend=0:max_uar_stack_size_log=17:max_allocation_size_mb=%d", max(1, p.MemoryLimit>>20))
	if strings.Contains(os.Getenv("ASAN_OPTIONS")+os.Getenv("LSAN_OPTIONS"), "suppressions") {
		chosen += ":symbolize=1" // suppressions name functions
	}
	log := filepath.Join(c.dir, logName)
	needed := l.options + `:abort_on_error=1:color=never:log_exe_name=0:log_path="` + log + `"`
	variables := map[string]string{
		// The quarantine counts as resident.
		"ASAN_OPTIONS":  fmt.Sprintf("%s:quarantine_size_mb=%d:%s:%s", chosen, min(max(1, p.MemoryLimit>>23), 32), os.Getenv("ASAN_OPTIONS"), needed),
		"LSAN_OPTIONS":  os.Getenv("LSAN_OPTIONS") + ":" + needed,
		"UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1:" + os.Getenv("UBSAN_OPTIONS") + ":" + needed,
		"MSAN_OPTIONS":  os.Getenv("MSAN_OPTIONS") + ":" + needed,
		"MEMWARD_LOG":   log, "TMPDIR": c.dir, "LD_BIND_NOW": "1",
	}
	if p.Symbolizer != "" {
		variables["ASAN_SYMBOLIZER_PATH"] = p.Symbolizer
	}
	if preload := os.Getenv("AFL_PRELOAD"); preload != "" {
		variables["LD_PRELOAD"] = preload
	}
	if libraries := filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")); len(libraries) > 0 {
		for i, dir := range libraries {
			libraries[i], _ = filepath.Abs(dir) // the current directory is known
		}
		variables["LD_LIBRARY_PATH"] = strings.Join(libraries, ":")
	}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return variables[name] != "" || name == "AFL_MAP_SIZE"
	})
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	return append(env, l.env...)
}
