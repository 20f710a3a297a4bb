package flow

import "iter"

// Writes is an immutable set of classes. Nil is the empty set.
type Writes struct {
	classes Set
	count   int
}

// WritesOf returns the classes in a set, and takes ownership of it.
func WritesOf(classes Set) *Writes {
	if count := classes.Len(); count > 0 {
		return &Writes{classes, count}
	}
	return nil
}

// Has reports whether a location of the class may be written.
func (w *Writes) Has(c Class) bool { return w != nil && (c == AnyClass || w.classes.Has(c)) }

// Covers reports whether w has every class that other has.
func (w *Writes) Covers(other *Writes) bool {
	return w == other || other == nil || (w != nil && w.count >= other.count && w.classes.Covers(other.classes))
}

// Union returns the classes of both sets. If one covers the other, it is the result.
func (w *Writes) Union(other *Writes) *Writes {
	switch {
	case w.Covers(other):
		return w
	case other.Covers(w):
		return other
	}
	return WritesOf(union(w.classes, other.classes))
}

// All yields the classes in rising order.
func (w *Writes) All() iter.Seq[Class] { return w.set().All() }

func (w *Writes) set() Set {
	if w == nil {
		return nil
	}
	return w.classes
}
