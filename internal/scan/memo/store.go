package memo

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/exec"
	"github.com/memward/memward/internal/scan/summary"
)

// Store holds the analyses of earlier scans and collects those of this one. Find and Keep may be
// called for different functions at once.
type Store struct {
	*index
	schema *schema
	// old is indexed by a function's name.
	old     map[uint64][]*entry
	oldSets map[uint64]*flow.Writes
	// current is indexed by Proc.ID. A function on a cycle of calls has several analyses.
	current [][]*entry

	mutex   sync.Mutex
	newSets map[uint64]*flow.Writes
	changed bool
}

// Analysis is one run of a function.
type Analysis struct {
	// Result lacks Ran, Consulted and its summary if it was found in a store: call Summary.
	Result *exec.Result
	// Asked are the callees whose summaries it asked for, in order.
	Asked []*ir.Proc
	// Queries counts its questions to Z3.
	Queries int
	// Chance says that something other than the program and the settings bore on it, so it is not to be stored.
	Chance bool

	// meaning is zero if the summary could not be encoded.
	meaning digest
	decode  func() *summary.Summary
}

// Summary returns the function's summary, or nil for a nil analysis. Most stored ones are never needed, so they are decoded here.
func (a *Analysis) Summary() *summary.Summary {
	switch {
	case a == nil:
		return nil
	case a.decode != nil:
		return a.decode()
	}
	return a.Result.Summary
}

// Source returns the analysis whose summary stands for a callee, or nil if there is none.
type Source func(callee *ir.Proc) *Analysis

// Open reads archives, and ignores those that are damaged. Salt names what analyses depend on that the setting does not show.
func Open(setting *exec.Setting, salt string, archives ...[]byte) *Store {
	s := &Store{
		index:  newIndex(setting, salt),
		schema: newSchema(reflect.TypeFor[archive](), reflect.TypeFor[exec.Result](), reflect.TypeFor[summary.Summary]()),
		old:    map[uint64][]*entry{}, current: make([][]*entry, len(setting.Program.Procs)),
		oldSets: map[uint64]*flow.Writes{}, newSets: map[uint64]*flow.Writes{},
	}
	for _, data := range archives {
		s.Load(data)
	}
	return s
}

// Find returns a stored analysis that running the function now would only repeat, or nil.
func (s *Store) Find(proc *ir.Proc, source Source) *Analysis {
	for _, e := range s.old[s.procs.of[proc.ID]] {
		if e.Role != s.role(proc) || slices.ContainsFunc(e.Sets, func(name uint64) bool { return s.oldSets[name] == nil }) {
			continue
		}
		if _, same := s.verify(e.Ran, s.ran); !same {
			continue
		}
		if _, same := s.verify(e.Consulted, s.consulted); !same {
			continue
		}
		asked, same := s.verify(e.Asked, func(callee *ir.Proc) digest { return s.answer(callee, source(callee)) })
		a := &Analysis{Result: &exec.Result{}, Asked: asked, Queries: e.Queries, meaning: e.Meaning}
		if !same || s.schema.decode(s.index, s.oldSets, e.Result, a.Result) != nil {
			continue
		}
		a.decode = sync.OnceValue(func() *summary.Summary {
			var decoded summary.Summary
			// The checksum and the digests vouch for the data and every name in it.
			require(s.schema.decode(s.index, s.oldSets, e.Summary, &decoded) == nil)
			return &decoded
		})
		if !slices.Contains(s.current[proc.ID], e) {
			s.current[proc.ID] = append(s.current[proc.ID], e)
		}
		return a
	}
	return nil
}

func (s *Store) verify(dependencies []dependency, now func(*ir.Proc) digest) (procs []*ir.Proc, same bool) {
	for _, d := range dependencies {
		id, found := s.procs.ids[d.Proc]
		if !found || now(s.Program.Procs[id]) != d.Digest {
			return nil, false
		}
		procs = append(procs, s.Program.Procs[id])
	}
	return procs, true
}

func (s *Store) ran(callee *ir.Proc) digest { return s.body(callee).whole }

func (s *Store) consulted(callee *ir.Proc) digest { return s.body(callee).code }

// answer covers what a caller learns by asking for a callee's summary.
func (s *Store) answer(callee *ir.Proc, a *Analysis) digest {
	var t text
	if t.digests(s.faces[callee.ID]); a != nil {
		t.digests(a.meaning)
	}
	t.flags(exec.SmallEnoughToRun(callee), exec.SmallEnoughToRunThoroughly(callee))
	return t.sum()
}

// Keep records an analysis that was just made. It must be called before the analysis is changed or a Source returns it.
func (s *Store) Keep(proc *ir.Proc, a *Analysis, source Source) {
	rest := *a.Result
	rest.Summary, rest.Ran, rest.Consulted = nil, nil, nil
	encoded, err := s.schema.encode(s.index, a.Result.Summary)
	if err != nil {
		return
	}
	a.meaning = append(encoded.meaning, encoded.data...).sum()
	result, err := s.schema.encode(s.index, &rest)
	if err != nil || a.Chance {
		return
	}
	maps.Copy(encoded.used, result.used)
	e := &entry{
		Proc: s.procs.of[proc.ID], Role: s.role(proc), Sets: slices.Sorted(maps.Keys(encoded.used)),
		Meaning: a.meaning, Queries: a.Queries, Summary: encoded.data, Result: result.data,
	}
	for _, callee := range a.Result.Ran {
		e.Ran = append(e.Ran, dependency{s.procs.of[callee.ID], s.ran(callee)})
	}
	for _, callee := range a.Result.Consulted {
		e.Consulted = append(e.Consulted, dependency{s.procs.of[callee.ID], s.consulted(callee)})
	}
	for _, callee := range a.Asked {
		given := source(callee)
		if given != nil && given.meaning == (digest{}) {
			return
		}
		e.Asked = append(e.Asked, dependency{s.procs.of[callee.ID], s.answer(callee, given)})
	}
	s.current[proc.ID] = append(s.current[proc.ID], e)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	maps.Copy(s.newSets, encoded.used)
	s.changed = true
}
