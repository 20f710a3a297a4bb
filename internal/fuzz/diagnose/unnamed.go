package diagnose

import (
	"slices"
	"sync"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/rewrite/elfimage"
	"github.com/memward/memward/internal/rewrite/frames"
	"github.com/memward/memward/internal/symbol"
)

// Unnamed tells a stripped file's functions apart by its unwinding tables. Without it, each place in a loop would be
// another hang. It is safe for concurrent use.
type Unnamed struct {
	mutex  sync.Mutex
	ranges map[string][]elfimage.Range
}

// Frames gives the function at an address of a module, or nil.
func (u *Unnamed) Frames(module string, offset uint64) []finding.Location {
	ranges := u.of(module)
	if i := slices.IndexFunc(ranges, func(r elfimage.Range) bool { return r.Has(offset) }); i >= 0 {
		return []finding.Location{{Function: symbol.Unnamed(ranges[i].Start)}}
	}
	return nil
}

func (u *Unnamed) of(module string) []elfimage.Range {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	ranges, isRead := u.ranges[module]
	if isRead {
		return ranges
	}
	if file, err := elfimage.Open(module); err == nil {
		all, _ := frames.Read(file) // what cannot be read has no functions
		for _, frame := range all {
			ranges = append(ranges, frame.Range)
		}
	}
	if u.ranges == nil {
		u.ranges = map[string][]elfimage.Range{}
	}
	u.ranges[module] = ranges
	return ranges
}
