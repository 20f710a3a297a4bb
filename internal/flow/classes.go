package flow

import (
	"fmt"
	"path/filepath"

	"github.com/memward/memward/internal/ir"
)

// Class is a set of memory locations. Accesses of different classes are taken not
// to overlap, except for those of AnyClass.
//
// A global has a class of its own if it is only ever accessed by name, indexed or
// not. Otherwise a struct member has one on the same condition. Every other access
// gets a generic class by its shape.
type Class = int32

// AnyClass may overlap every location.
const AnyClass Class = 0

// The generic classes.
const (
	byteClass Class = iota + 1
	shortClass
	wordClass
	longClass
	wideClass
	pointerClass
	firstNamedClass
)

type classTable struct {
	names    []string
	ofAccess [][]Class // by function and instruction
	ofMember []Class   // AnyClass for one that has none
	generic  *Writes
	// outside is what code that cannot name the program's private globals may write.
	outside    *Writes
	everything *Writes
}

// ClassOf returns the class that a Load, Store, Exchange or CompareSwap touches.
func (p *Program) ClassOf(proc *ir.Proc, instr int32) Class {
	return p.classes.ofAccess[proc.ID][instr]
}

// ClassName returns a name for a class that does not depend on the rest of the program.
func (p *Program) ClassName(c Class) string { return p.classes.names[c] }

// Everything returns the set of all classes.
func (p *Program) Everything() *Writes { return p.classes.everything }

func genericClass(s ir.Shape) Class {
	switch size := s.Size(); {
	case !isScalar(s):
		return AnyClass
	case s.Class == ir.Pointer:
		return pointerClass
	case size == 1:
		return byteClass
	case size == 2:
		return shortClass
	case size <= 4:
		return wordClass
	case size <= 8:
		return longClass
	}
	return wideClass
}

func (p *Program) findClasses(places *placeTable) {
	t := &classTable{
		names:    []string{"any", "1-byte", "2-byte", "4-byte", "8-byte", "wide", "pointer"},
		ofAccess: make([][]Class, len(p.Bodies)),
		ofMember: make([]Class, len(p.members.keys)),
	}
	p.classes = t
	for member, key := range p.members.keys {
		if p.members.declared[key] && !places.memberTaken[int32(member)] {
			t.ofMember[member] = t.add(fmt.Sprintf("member %s+%d", key.owner, key.offset))
		}
	}
	ofStatic, private := t.addStatics(p.source.Statics, places.staticTaken)
	for id, proc := range p.source.Procs {
		t.ofAccess[id] = make([]Class, len(proc.Instrs))
		for i, at := range places.of[id] {
			switch in := &proc.Instrs[i]; {
			case !isAccess(in.Op):
			case at.static != none && ofStatic[at.static] != AnyClass:
				t.ofAccess[id][i] = ofStatic[at.static]
			case at.member != none && t.ofMember[at.member] != AnyClass && isScalar(accessShape(in)):
				t.ofAccess[id][i] = t.ofMember[at.member]
			default:
				t.ofAccess[id][i] = genericClass(accessShape(in))
			}
		}
	}
	t.generic = t.where(func(c Class) bool { return c < firstNamedClass })
	t.outside = t.where(func(c Class) bool { return !private[c] })
	t.everything = t.where(func(Class) bool { return true })
}

func (t *classTable) add(name string) Class {
	t.names = append(t.names, name)
	return Class(len(t.names) - 1)
}

// addStatics gives classes to the globals whose address is not taken, and says
// which of those classes are out of other code's reach.
func (t *classTable) addStatics(statics []*ir.Static, taken []bool) (ofStatic []Class, private map[Class]bool) {
	// Literals are numbered, and so have no stable name. One class serves, as nothing writes them.
	constant := t.add("constant")
	ofStatic, private = make([]Class, len(statics)), map[Class]bool{constant: true}
	for id, static := range statics {
		switch {
		case taken[id]:
		case static.Constant:
			ofStatic[id] = constant
		case static.Linkage == ir.Private:
			ofStatic[id] = t.add("global " + static.Name + " in " + filepath.Base(static.Unit.Source))
			private[ofStatic[id]] = true
		default:
			ofStatic[id] = t.add("global " + static.Name)
		}
	}
	return ofStatic, private
}

func (t *classTable) newSet() Set { return NewSet(len(t.names)) }

func (t *classTable) where(wanted func(Class) bool) *Writes {
	set := t.newSet()
	for c := AnyClass + 1; c < Class(len(t.names)); c++ {
		if wanted(c) {
			set.Add(c)
		}
	}
	return WritesOf(set)
}
