package shape

import (
	"fmt"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
)

// Describe tells the specifications in the program's own names. The summary may be nil.
func (s *Summary) Describe(proc *ir.Proc) (told []finding.ListSpec) {
	if !s.OnLists() {
		return nil
	}
	for i := range s.Specs {
		spec := &s.Specs[i]
		pre := describePre(proc, spec)
		list := finding.ListSpec{Requires: pre.clauses, Ensures: [][]string{}}
		for _, post := range spec.Posts {
			clauses := describePost(proc, spec, &post, pre.names)
			if !slices.ContainsFunc(list.Ensures, func(old []string) bool { return slices.Equal(old, clauses) }) {
				list.Ensures = append(list.Ensures, clauses)
			}
		}
		told = append(told, list)
	}
	return told
}

// writer names the variables of one heap, and collects what is said of it.
type writer struct {
	heap    Heap
	names   map[Var]string
	nodes   int
	clauses []string
}

func (w *writer) say(format string, args ...any) {
	w.clauses = append(w.clauses, fmt.Sprintf(format, args...))
}

func (w *writer) value(v Value) string {
	switch {
	case v.isNull():
		return "NULL"
	case !v.isAddress() || v.Offset == anywhere:
		return "something"
	case w.names[v.Var] == "":
		w.nodes++
		w.names[v.Var] = fmt.Sprint("p", w.nodes)
	}
	if v.Offset != 0 {
		return "&" + w.place(v.Var, v.Offset)
	}
	return w.names[v.Var]
}

func (l *Layout) member(offset int64) string {
	if l != nil {
		if at := slices.IndexFunc(l.Pointers, func(m Member) bool { return m.Offset == offset }); at >= 0 {
			return l.Pointers[at].Name
		}
	}
	return ""
}

// place names the pointer at an offset of the cell at v.
func (w *writer) place(v Var, offset int64) string {
	base, member := w.value(Value{Var: v}), ""
	if c := w.heap.find(v); c != nil {
		member = c.Layout.member(offset)
	}
	object, isAddress := strings.CutPrefix(base, "&")
	switch {
	case member != "" && isAddress:
		return object + "." + member
	case member != "" && strings.HasPrefix(base, "*"):
		return "(" + base + ")->" + member
	case member != "":
		return base + "->" + member
	case offset != 0:
		return fmt.Sprintf("*(%s + %d bytes)", base, offset)
	case isAddress:
		return object
	}
	return "*" + base
}

func (w *writer) segment(c Chunk) string {
	end, _ := c.field(c.Link)
	text := fmt.Sprintf("list(%s, %s) by %s", w.value(Value{Var: c.At}), w.value(end), c.Layout.member(c.Link))
	if c.doubly() {
		before, _ := c.field(c.Layout.Back)
		text += fmt.Sprintf(" and list(%s, %s) by %s over the same nodes", w.value(Value{Var: c.Last}), w.value(before), c.Layout.member(c.Layout.Back))
	}
	return text + payloadText(c.Layout, c.Payloads, "")
}

func payloadText(layout *Layout, payloads []Payload, path string) (text string) {
	for _, p := range payloads {
		member := path + layout.member(p.Offset)
		switch p.Holds {
		case Owned:
			text += ", owning " + member + payloadText(p.Layout, p.Inner, member+"->")
		case Dangling:
			text += ", with " + member + " freed"
		default:
		}
	}
	return text
}

// name gives a variable a name, or says that it equals the one that it has.
func (w *writer) name(v Value, name string) {
	switch {
	case v.Var == untracked:
	case v.isAddress() && v.Offset == 0 && w.names[v.Var] == "":
		w.names[v.Var] = name
	default:
		w.say("%s == %s", name, w.value(v))
	}
}

func describePre(proc *ir.Proc, spec *Spec) *writer {
	w := &writer{heap: spec.Pre, names: map[Var]string{}, clauses: []string{}}
	for i, arg := range spec.Args {
		if name := proc.Params[i].Name; name != "" {
			w.name(arg, name)
		}
	}
	for _, c := range spec.Pre.globals() {
		w.name(Value{Var: c.At}, "&"+c.Static.SourceName)
	}
	for _, c := range spec.Pre {
		if c.Kind == Segment {
			continue
		}
		if c.Kind == Cell && c.Optional {
			w.say("%s is a block or NULL", w.value(Value{Var: c.At}))
		} else if c.Kind == Cell {
			w.say("%s is valid", w.value(Value{Var: c.At}))
		}
		for _, f := range c.Fields {
			w.name(f.Value, w.place(c.At, f.Offset))
		}
	}
	for _, c := range spec.Pre {
		if c.Kind == Segment {
			w.say("%s", w.segment(c))
		}
	}
	return w
}

func describePost(proc *ir.Proc, spec *Spec, post *Post, entry map[Var]string) []string {
	w := &writer{heap: post.Heap, names: map[Var]string{}, nodes: int(spec.Vars)}
	for i, v := range post.Names {
		name := entry[Var(i+1)]
		if post.Changed && strings.ContainsAny(name, "*>.") || post.Changed && spec.readFromGlobal(Var(i+1)) {
			name = "old(" + name + ")"
		}
		w.name(v, name)
	}
	for _, pair := range post.Unequal {
		if w.names[pair[0].Var] != "" {
			w.say("%s != %s", w.value(pair[0]), w.value(pair[1]))
		}
	}
	if post.Result.isAddress() && post.Result.Offset == 0 && w.names[post.Result.Var] == "" {
		w.names[post.Result.Var] = "result"
	}
	w.changes(spec, post)
	switch result := post.Result; {
	case result.Var == constant && proc.Result.Class != ir.Pointer:
		w.say("returns %d", result.Offset)
	case result.Var == untracked:
		w.say("returns")
	default:
		w.say("returns %s", w.value(result))
	}
	return w.clauses
}

func (spec *Spec) readFromGlobal(v Var) bool { return spec.Pre.globals().references(v) > 0 }

// changes says what a postcondition's heap is.
func (w *writer) changes(spec *Spec, post *Post) {
	whole := Sources(0)
	for i, c := range spec.Pre {
		switch from, head := Sources(1)<<i, post.Names[c.At-1]; {
		case c.Kind != Segment:
		case post.disposes(i):
			whole |= from
			w.say("every node from %s on is freed%s", w.value(head), strings.ReplaceAll(payloadText(c.Layout, c.Payloads, ""), "owning", "with"))
		case post.Freed&from != 0:
			w.say("some nodes from %s on are freed", w.value(head))
		case post.Dropped&from != 0:
			w.say("some nodes from %s on, or their payloads, are let go", w.value(head))
		}
	}
	if !post.Changed && len(spec.Pre) > 0 {
		w.say("no pointer in the caller's memory changes")
	}
	for _, c := range post.Heap {
		if c.From&whole == 0 && (post.Changed || c.From == allocated || c.At == post.Result.Var) || !c.Freed && c.From&whole != 0 {
			w.chunk(c, post.Changed)
		}
	}
	if post.Leaks {
		w.say("a new block may leak")
	}
}

func (w *writer) chunk(c Chunk, changed bool) {
	at := w.value(Value{Var: c.At})
	switch {
	case !changed && c.From != allocated:
		if at == "result" {
			w.say("%s is one of the caller's nodes", at)
		}
		for _, f := range c.Fields {
			if f.Value.isNull() && c.Kind != Segment {
				w.say("%s == NULL", w.place(c.At, f.Offset))
			}
		}
		return
	case c.Kind == Segment && c.From == allocated:
		w.say("%s, of new nodes", w.segment(c))
		return
	case c.Kind == Segment:
		w.say("%s", w.segment(c))
		return
	case c.Freed:
		w.say("%s is freed", at)
	case c.From == allocated && c.Optional:
		w.say("%s is a new block or NULL", at)
	case c.From == allocated:
		w.say("%s is a new block", at)
	}
	for _, f := range c.Fields {
		if place, value := w.place(c.At, f.Offset), w.value(f.Value); value != "old("+place+")" && f.Value.Var != untracked {
			w.say("%s = %s", place, value)
		}
	}
}
