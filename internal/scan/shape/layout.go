package shape

import (
	"slices"
	"strings"

	"github.com/memward/memward/internal/ir"
)

// Layout is what matters of a struct type.
type Layout struct {
	Name string
	// Pointers are its members that are pointers.
	Pointers []Member
	// Links are the offsets of those that lead on to another of its kind, and Back that of the one which leads back, or -1.
	Links []int64
	Back  int64
}

// Member names a pointer in a struct.
type Member struct {
	Name   string
	Offset int64
}

func sameLayout(a, b *Layout) bool { return a != nil && b != nil && a.Name == b.Name }

func (l *Layout) linked() bool { return l != nil && len(l.Links) > 0 }

// layoutOf returns the layout of the struct whose member an instruction selects, or nil.
func layoutOf(proc *ir.Proc, in *ir.Instr) *Layout {
	module, t := proc.Pointee(in.Args[0])
	if t.Kind != ir.StructType {
		return nil
	}
	l := &Layout{Name: in.Member.Struct, Back: -1}
	var backs []int64
	for _, field := range t.Fields {
		if module.Types[field.Type].Kind != ir.PointerType {
			continue
		}
		l.Pointers = append(l.Pointers, Member{field.Name, field.Offset})
		target := module.Types[module.Types[field.Type].Elem]
		if target.Kind != ir.StructType || target.Size != t.Size || !slices.Equal(target.Fields, t.Fields) {
			continue
		}
		if l.Links = append(l.Links, field.Offset); leadsBack(field.Name) {
			backs = append(backs, field.Offset)
		}
	}
	if len(l.Links) > 1 && len(backs) > 0 {
		l.Back, l.Links = backs[0], slices.DeleteFunc(l.Links, func(link int64) bool { return link == backs[0] })
	}
	return l
}

// leadsBack goes by a member's name, since types do not tell a doubly linked list from a tree.
// A wrong guess only gives a precondition that no caller meets.
func leadsBack(name string) bool {
	return slices.ContainsFunc([]string{"prev", "pred", "prior", "back", "before", "blink"}, func(word string) bool {
		return strings.Contains(strings.ToLower(name), word)
	})
}
