package shape

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// normalise drops what cannot be reached, and numbers the variables in the order in which they are reached,
// so that states of the same shape become equal.
func (s *state) normalise() {
	numbers, count := make([]Var, s.vars+1), Var(0)
	reachable := func(h Heap) (kept Heap) {
		var visit func(Var)
		visit = func(v Var) {
			if v <= constant {
				return
			}
			if numbers[v] == 0 {
				count++
				numbers[v] = count
			}
			if c := h.find(v); c != nil && kept.find(v) == nil {
				kept = append(kept, *c)
				visit(c.At)
				visit(c.Last)
				for _, f := range c.Fields {
					visit(f.Value.Var)
				}
			}
		}
		for _, values := range s.roots() {
			for _, value := range values {
				visit(value.Var)
			}
		}
		visit(s.result.Var)
		for _, global := range h.globals() {
			visit(global.At)
		}
		return kept
	}
	now := reachable(s.now)
	for _, c := range s.now {
		if now.find(c.At) == nil && !c.Freed && c.Kind != Local {
			s.Leaks, s.Dropped = s.Leaks || c.From&allocated != 0, s.Dropped|c.From&^allocated
		}
	}
	s.now, s.pre, s.loose = now, reachable(s.pre), nil
	s.unequal = slices.DeleteFunc(s.unequal, func(pair [2]Value) bool {
		gone := func(v Value) bool { return v.isAddress() && numbers[v.Var] == 0 }
		there := func(v Value) bool { return v.isNull() || now.find(v.Var) != nil }
		return gone(pair[0]) || gone(pair[1]) || there(pair[0]) && there(pair[1])
	})
	s.rewrite(func(v Value) Value {
		if v.isAddress() {
			v.Var = numbers[v.Var]
		}
		return v
	})
	slices.SortFunc(s.unequal, func(a, b [2]Value) int {
		return cmp.Or(cmp.Compare(a[0].Var, b[0].Var), cmp.Compare(a[1].Var, b[1].Var))
	})
	s.vars = count
}

func (h Heap) globals() (globals Heap) {
	for _, c := range h {
		if c.Kind == Global {
			globals = append(globals, c)
		}
	}
	slices.SortStableFunc(globals, func(a, b Chunk) int { return cmp.Compare(a.Static.Name, b.Static.Name) })
	return globals
}

// key identifies a state that has been normalised.
func (s *state) key() string {
	k := make(key, 0, 128)
	for _, values := range s.roots() {
		k.values(values...)
	}
	for _, pair := range s.unequal {
		k.values(pair[:]...)
	}
	k.values(s.result, number(int64(s.Freed)), number(int64(s.Dropped)))
	k.flags(s.Changed, s.Leaks, s.grown)
	k.heap(s.now)
	k.heap(s.pre)
	return string(k)
}

type key []byte

func (k *key) numbers(numbers ...int64) {
	for _, n := range numbers {
		*k = binary.AppendVarint(*k, n)
	}
}

func (k *key) values(values ...Value) {
	k.numbers(int64(len(values)))
	for _, v := range values {
		k.numbers(int64(v.Var), v.Offset)
	}
}

func (k *key) flags(flags ...bool) {
	bits := byte(0)
	for i, flag := range flags {
		if flag {
			bits |= 1 << i
		}
	}
	*k = append(*k, bits)
}

func (k *key) heap(h Heap) {
	k.numbers(int64(len(h)))
	for _, c := range h {
		k.numbers(int64(c.Kind), int64(c.At), int64(c.Last), c.Link, int64(c.From), int64(len(c.Fields)))
		k.flags(c.Optional, c.Part, c.Freed, c.Zeroed, c.Layout != nil)
		if c.Static != nil {
			*k = append(append(*k, c.Static.Name...), 0)
		}
		for _, f := range c.Fields {
			k.numbers(f.Offset, int64(f.Value.Var), f.Value.Offset)
			// Whether a node's link was written matters to nobody.
			k.flags(f.Written && (!c.Layout.linked() || f.Offset != c.Layout.Back && !slices.Contains(c.Layout.Links, f.Offset)))
		}
		k.payloads(c.Payloads)
	}
}

func (k *key) payloads(payloads []Payload) {
	k.numbers(int64(len(payloads)))
	for _, p := range payloads {
		k.numbers(p.Offset, int64(p.Holds))
		k.payloads(p.Inner)
	}
}
