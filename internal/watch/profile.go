package watch

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/google/pprof/profile"

	"github.com/memward/memward/internal/atomicfile"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/sites"
)

// saveProfile writes what a process has alive, for pprof. It has its names and lines, so no program is needed to read it.
func (s *session) saveProfile(path string, heap []sites.Holding) error {
	p := &profile.Profile{
		SampleType:        []*profile.ValueType{{Type: "inuse_objects", Unit: "count"}, {Type: "inuse_space", Unit: "bytes"}},
		DefaultSampleType: "inuse_space", PeriodType: &profile.ValueType{Type: "space", Unit: "bytes"}, TimeNanos: time.Now().UnixNano(),
	}
	var all []*event.Stack
	for _, h := range heap {
		all = append(all, h.Stack)
	}
	locations, functions := map[finding.Location]*profile.Location{}, map[[2]string]*profile.Function{}
	for i, calls := range s.namer.Lines(all...) {
		sample := &profile.Sample{Value: []int64{int64(math.Round(heap[i].Blocks)), int64(heap[i].Bytes)}}
		for _, call := range calls {
			name := [2]string{call.Function, call.File}
			if call.Function == "" {
				name[0] = fmt.Sprintf("%s+%#x", filepath.Base(call.Module+call.File), call.Offset)
			}
			if functions[name] == nil {
				functions[name] = &profile.Function{ID: uint64(len(p.Function) + 1), Name: name[0], Filename: name[1]}
				p.Function = append(p.Function, functions[name])
			}
			if locations[call] == nil {
				locations[call] = &profile.Location{ID: uint64(len(p.Location) + 1), Line: []profile.Line{{Function: functions[name], Line: int64(call.Line)}}}
				p.Location = append(p.Location, locations[call])
			}
			sample.Location = append(sample.Location, locations[call])
		}
		p.Sample = append(p.Sample, sample)
	}
	var content bytes.Buffer
	if err := p.Write(&content); err != nil {
		return err
	}
	if err := makeRoom(filepath.Dir(path)); err != nil {
		return err
	}
	return atomicfile.Write(path, content.Bytes())
}
