package stacks

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/symbol"
	"github.com/memward/memward/internal/watch/event"
)

const mostNames = 1 << 15

// Namer gives frames their functions and lines. It keeps answers, and no debug information. It is safe for concurrent use.
type Namer struct {
	mutex sync.Mutex
	// A frame's calls are innermost first. named has only its function.
	named, located map[event.Frame][]finding.Location
}

// Names gives stacks with their functions, which is quick.
func (n *Namer) Names(stacks ...*event.Stack) []crash.Stack {
	return n.resolve(&n.named, stacks, false)
}

// Lines gives stacks with their lines and inlined calls too, where there is debug information.
func (n *Namer) Lines(stacks ...*event.Stack) []crash.Stack {
	return n.resolve(&n.located, stacks, true)
}

func (n *Namer) resolve(answers *map[event.Frame][]finding.Location, stacks []*event.Stack, withLines bool) []crash.Stack {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if *answers == nil || len(*answers) > mostNames {
		*answers = map[event.Frame][]finding.Location{}
	}
	known, wanted := *answers, map[*event.Module][]uint64{}
	for _, stack := range stacks {
		for _, frame := range stack.Frames {
			if _, isKnown := known[frame]; !isKnown {
				known[frame], wanted[frame.Module] = nil, append(wanted[frame.Module], frame.Offset)
			}
		}
	}
	for module, offsets := range wanted {
		for i, calls := range lookUp(module, offsets, withLines && !crash.IsSystemModule(module.Path)) {
			known[event.Frame{Module: module, Offset: offsets[i]}] = calls
		}
	}
	resolved := make([]crash.Stack, len(stacks))
	for i, stack := range stacks {
		for _, frame := range stack.Frames {
			resolved[i] = append(resolved[i], known[frame]...)
		}
	}
	return resolved
}

func lookUp(module *event.Module, offsets []uint64, withLines bool) (all [][]finding.Location) {
	files := openBuild(module)
	var data *dwarf.Data
	for _, file := range files {
		defer file.Close()
		if withLines && data == nil && file.Section(".debug_line") != nil {
			data, _ = file.DWARF() // then there are no lines
		}
	}
	for i, name := range symbol.Names(files, offsets) {
		var calls []finding.Location
		if data != nil {
			calls = slices.DeleteFunc(symbol.Calls(data, offsets[i]), func(l finding.Location) bool { return l.File == "" })
		}
		if len(calls) == 0 {
			calls = []finding.Location{{Module: module.Path, BuildID: module.BuildID, Offset: offsets[i]}}
		}
		calls[len(calls)-1].Function = name
		all = append(all, calls)
	}
	return all
}

// openBuild opens the module and its debug file. A trace may name a file that is now another build, or no file at all.
func openBuild(module *event.Module) (files []*elf.File) {
	open := func(path string) *elf.File {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return nil
		}
		file, err := elf.Open(path)
		if err != nil {
			return nil
		}
		if fmt.Sprintf("%x", symbol.BuildID(file)) != module.BuildID {
			file.Close()
			return nil
		}
		files = append(files, file)
		return file
	}
	id, _ := hex.DecodeString(module.BuildID) // then it finds nothing
	open(symbol.FindDebugFile(module.Root, module.Path, open(cmp.Or(module.Source, module.Path)), id))
	return files
}
