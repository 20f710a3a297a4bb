package shape

import (
	"slices"

	"github.com/memward/memward/internal/ir"
)

// run is the execution of a function from one candidate precondition, to a fixed point.
type run struct {
	*analysis
	candidate *Spec
	// assumed are the specifications that a recursive call may use.
	assumed []Spec
	work    []task
	seen    map[visit]bool
	// ended are the states in which paths returned or failed.
	ended  []*state
	posts  []Post
	failed bool
}

type task struct {
	s  *state
	id int32
}

type visit struct {
	block int32
	key   string
}

// mostChunks bounds a heap. One that folding cannot keep below it holds something other than lists.
const mostChunks = 14

// stateCost is the steps charged for copying or comparing a state.
const stateCost = 4

func (a *analysis) execute(candidate *Spec, assumed []Spec) *run {
	r := &run{analysis: a, candidate: candidate, assumed: assumed, seen: map[visit]bool{}}
	s := candidate.start()
	s.registers = slices.Repeat([]Value{unknown()}, int(a.body.Slots))
	for r.push(s, 0); len(r.work) > 0 && !a.exhausted(); a.steps++ {
		t := r.work[len(r.work)-1]
		r.work = r.work[:len(r.work)-1]
		r.step(t.s, t.id)
	}
	r.failed = r.failed || len(r.work) > 0
	return r
}

// holds reports whether the candidate was enough, and no path from it failed.
func (r *run) holds() bool { return !r.failed && !r.grew() }

func (r *run) grew() bool {
	return slices.ContainsFunc(r.ended, func(s *state) bool { return s.grown })
}

func (r *run) push(s *state, id int32) { r.work = append(r.work, task{s, id}) }

func (r *run) retry(cases []*state, id int32) {
	for _, s := range cases {
		if r.steps += stateCost; s.tooLarge() {
			r.giveUp()
		} else {
			r.push(s, id)
		}
	}
}

func (s *state) tooLarge() bool { return len(s.now) > mostChunks || len(s.pre) > mostChunks }

// giveUp ends the analysis of a function whose heaps keep growing.
func (r *run) giveUp() { r.failed, r.steps = true, r.budget }

// fail ends a path that cannot be followed. What it has abduced may still lead to a precondition that holds.
func (r *run) fail(s *state) {
	if r.failed = true; s.grown {
		r.ended = append(r.ended, s)
	}
}

// suspect ends a path that misuses memory.
func (r *run) suspect(s *state) {
	r.suspicious = r.suspicious || r.sawSegment
	r.fail(s)
}

func (r *run) jump(s *state, from, to int32) {
	first := r.proc.Blocks[to].First
	var phis []Value
	for id := first; r.proc.Instrs[id].Op == ir.Phi; id++ {
		phi := &r.proc.Instrs[id]
		phis = append(phis, r.value(s, phi.Args[max(0, slices.Index(phi.Incoming, from))]))
	}
	for i, value := range phis {
		if slot := r.body.Slot[first+int32(i)]; slot >= 0 {
			s.registers[slot] = value
		}
	}
	if len(r.proc.Blocks[to].Preds) > 1 && !r.arrive(s, to) {
		return
	}
	r.push(s, first)
}

// arrive abstracts a state where paths meet, and reports whether it is new there.
func (r *run) arrive(s *state, block int32) bool {
	r.steps += stateCost
	for slot := range s.registers {
		if int32(slot) >= r.body.Shared || !r.body.LiveIn[block].Has(int32(slot)) {
			s.registers[slot] = unknown()
		}
	}
	s.normalise()
	if loop := r.body.LoopOf[block]; loop != nil && loop.Header == block {
		if s.foldNow(r.candidate.cells(), false); s.grown {
			s.foldPre()
		}
		s.normalise()
	}
	if s.tooLarge() {
		r.giveUp()
		return false
	}
	r.sawSegment = r.sawSegment || s.now.hasSegment()
	v := visit{block, s.key()}
	isNew := !r.seen[v]
	r.seen[v] = true
	return isNew
}

// finish records a path's postcondition.
func (r *run) finish(s *state) {
	r.steps += stateCost
	s.registers, s.now = nil, slices.DeleteFunc(s.now, func(c Chunk) bool { return c.Kind == Local })
	s.normalise()
	r.sawSegment = r.sawSegment || s.now.hasSegment()
	r.suspicious = r.suspicious || s.Leaks && r.sawSegment
	if r.ended = append(r.ended, s); s.grown {
		return
	}
	post := s.fork()
	if r.iterates || r.sawSegment {
		post.foldNow(r.candidate.cells(), true)
	}
	post.pre, post.args = nil, nil
	post.normalise()
	if v := (visit{-1, post.key()}); !r.seen[v] {
		r.seen[v] = true
		r.posts = append(r.posts, Post{Names: post.names, Heap: post.now, Unequal: post.unequal, Result: post.result, Vars: post.vars, Effects: post.Effects})
	}
}

// fewestPosts returns the postconditions, without those that have a single node where another has a segment.
func (r *run) fewestPosts() []Post {
	return slices.DeleteFunc(slices.Clone(r.posts), func(p Post) bool {
		return slices.ContainsFunc(p.Heap, func(c Chunk) bool {
			s := p.state()
			f := folder{heap: s.now, outside: s.held, kept: func(c *Chunk) bool { return c.From&r.candidate.cells() != 0 }}
			if c.Kind != Cell || !f.foldable(&c) {
				return false
			}
			segment, ok := f.abstract(c, c.Layout.Links[0], false)
			s.now = append(s.now.without(segment.parts...), segment.Chunk)
			if !ok {
				return false
			}
			s.normalise()
			return r.seen[visit{-1, s.key()}]
		})
	})
}
