package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/target"
	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/preload"
)

// Labels says how a trace is to learn which blocks really leak, so that it can be trained on.
type Labels struct {
	// DropOneIn drops one free in so many, at the sites that Seed picks.
	DropOneIn, Seed uint32
	// AsksLeakSanitizer preloads it, and takes its verdict as the program exits.
	AsksLeakSanitizer bool
}

func (l Labels) areWanted() bool { return l.DropOneIn > 0 || l.AsksLeakSanitizer }

// prepare gives the runtime and the variables for a command. conclude gives the labels that are known only at its end.
func (l Labels) prepare() (runtime string, variables []string, conclude func() []event.Event, err error) {
	conclude, install := func() []event.Event { return nil }, preload.Install
	if l.DropOneIn > 0 {
		install, variables = preload.InstallDropping, []string{fmt.Sprintf("MEMWARD_WATCH_DROP=%d:%d", l.DropOneIn, l.Seed)}
	}
	if runtime, err = install(); err != nil {
		return "", nil, nil, err
	}
	// It goes first, so that it is asked before an allocator that the user preloads.
	preloaded := []string{runtime, os.Getenv("LD_PRELOAD")}
	if l.AsksLeakSanitizer {
		logs, err := os.MkdirTemp("", "memward-lsan-")
		if err != nil {
			return "", nil, nil, err
		}
		preloaded[1], variables = "liblsan.so.0", append(variables, "LSAN_OPTIONS=report_objects=1:symbolize=0:exitcode=0:malloc_context_size=2:log_path='"+logs+"/log'")
		conclude = func() []event.Event { return takeLeaked(logs) }
	}
	withoutPreload := func(name string) string {
		if name == "LD_PRELOAD" {
			return ""
		}
		return os.Getenv(name)
	}
	return runtime, append(variables, target.Preloading(withoutPreload, strings.TrimSuffix(strings.Join(preloaded, ":"), ":"))...), conclude, nil
}

// takeLeaked reads LeakSanitizer's lists of objects, and removes them.
func takeLeaked(dir string) (labels []event.Event) {
	defer os.RemoveAll(dir)
	object := regexp.MustCompile(`(?m)^0x([0-9a-f]+) \(\d+ bytes\)$`)
	logs, _ := os.ReadDir(dir) // it has been read before
	for _, log := range logs {
		id, _ := strconv.ParseUint(strings.TrimPrefix(log.Name(), "log."), 10, 64) // then it matches no process
		text, _ := os.ReadFile(filepath.Join(dir, log.Name()))
		for _, match := range object.FindAllSubmatch(text, -1) {
			address, _ := strconv.ParseUint(string(match[1]), 16, 64) // they are digits
			labels = append(labels, event.Event{Kind: event.Leaked, Process: id, Address: address})
		}
	}
	return labels
}
