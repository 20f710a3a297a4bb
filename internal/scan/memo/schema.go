package memo

import (
	"reflect"
	"slices"
)

// coder writes and reads the values of one type. It is given addressable values.
type coder struct {
	write func(*writer, reflect.Value)
	read  func(*reader, reflect.Value)
}

// schema has a coder for each type that its roots lead to. Pointers keep their sharing, and cycles are allowed.
type schema struct {
	coders map[reflect.Type]*coder
	// refused are the types that cannot be carried. A graph that has a value of one, other than zero, is not encoded.
	refused []reflect.Type
}

func newSchema(roots ...reflect.Type) *schema {
	s := &schema{coders: map[reflect.Type]*coder{}}
	for _, root := range roots {
		s.coder(root)
	}
	return s
}

func (s *schema) coder(t reflect.Type) *coder {
	if s.coders[t] == nil {
		c := &coder{}
		s.coders[t] = c
		if special, ok := s.special(t); ok {
			*c = special
		} else {
			*c = s.plain(t)
		}
	}
	return s.coders[t]
}

func (s *schema) plain(t reflect.Type) coder {
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return coder{func(w *writer, v reflect.Value) { w.int(v.Int()) }, func(r *reader, v reflect.Value) { v.SetInt(r.int()) }}
	case zero.CanUint():
		return coder{func(w *writer, v reflect.Value) { w.uint(v.Uint()) }, func(r *reader, v reflect.Value) { v.SetUint(r.uint()) }}
	}
	switch t.Kind() {
	case reflect.Bool:
		return coder{writeBool, func(r *reader, v reflect.Value) { v.SetBool(r.uint() != 0) }}
	case reflect.String:
		return coder{
			func(w *writer, v reflect.Value) { w.uint(uint64(v.Len())); w.data = append(w.data, v.String()...) },
			func(r *reader, v reflect.Value) { v.SetString(string(r.bytes(r.uint()))) },
		}
	case reflect.Struct:
		return s.fields(t)
	case reflect.Pointer:
		elem := s.coder(t.Elem())
		return shared(coder{
			func(w *writer, v reflect.Value) { elem.write(w, v.Elem()) },
			func(r *reader, v reflect.Value) { v.Set(reflect.New(t.Elem())); elem.read(r, v.Elem()) },
		})
	case reflect.Array:
		return s.elements(t)
	case reflect.Slice:
		return s.slice(t)
	case reflect.Map:
		return s.table(t)
	}
	return s.refuse(t)
}

func writeBool(w *writer, v reflect.Value) {
	if v.Bool() {
		w.uint(1)
	} else {
		w.uint(0)
	}
}

func (s *schema) refuse(t reflect.Type) coder {
	s.refused = append(s.refused, t)
	return coder{func(_ *writer, v reflect.Value) { require(v.IsZero()) }, func(*reader, reflect.Value) {}}
}

// fields codes a struct, unexported fields included, but for those named.
func (s *schema) fields(t reflect.Type, except ...string) coder {
	type part struct {
		*coder
		index  int
		hidden bool
	}
	var parts []part
	for field := range t.Fields() {
		if !slices.Contains(except, field.Name) {
			parts = append(parts, part{s.fieldCoder(field), field.Index[0], !field.IsExported()})
		}
	}
	open := func(v reflect.Value, p part) reflect.Value {
		if v = v.Field(p.index); p.hidden {
			return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
		}
		return v
	}
	return coder{
		func(w *writer, v reflect.Value) {
			for _, p := range parts {
				p.write(w, open(v, p))
			}
		},
		func(r *reader, v reflect.Value) {
			for _, p := range parts {
				p.read(r, open(v, p))
			}
		},
	}
}

// The marks of a pointer. Higher ones refer to a pointer that came before.
const (
	nilMark = iota
	newMark
	firstOldMark
)

// shared codes a pointer by first when it is first met, and after that by its number. First must set the
// pointer before it reads anything that may lead back to it.
func shared(first coder) coder {
	return coder{
		func(w *writer, v reflect.Value) {
			if v.IsNil() {
				w.uint(nilMark)
				return
			}
			key := identity{v.Pointer(), &first}
			if mark, old := w.written[key]; old {
				w.uint(mark)
				return
			}
			w.written[key] = uint64(len(w.written)) + firstOldMark
			w.uint(newMark)
			first.write(w, v)
		},
		func(r *reader, v reflect.Value) {
			switch mark := r.uint(); mark {
			case nilMark:
			case newMark:
				r.read, r.depth = append(r.read, v), r.depth+1
				require(r.depth < deepest)
				first.read(r, v)
				r.depth--
			default:
				require(mark-firstOldMark < uint64(len(r.read)) && r.read[mark-firstOldMark].Type() == v.Type())
				v.Set(r.read[mark-firstOldMark])
			}
		},
	}
}

// elements codes what an array holds, or a slice whose length is known.
func (s *schema) elements(t reflect.Type) coder {
	if t.Elem().Kind() == reflect.Uint8 {
		return coder{
			func(w *writer, v reflect.Value) { w.data = append(w.data, v.Bytes()...) },
			func(r *reader, v reflect.Value) { copy(v.Bytes(), r.bytes(uint64(v.Len()))) },
		}
	}
	elem := s.coder(t.Elem())
	return coder{
		func(w *writer, v reflect.Value) {
			for i := range v.Len() {
				elem.write(w, v.Index(i))
			}
		},
		func(r *reader, v reflect.Value) {
			for i := range v.Len() {
				elem.read(r, v.Index(i))
			}
		},
	}
}

// counted codes a slice or map by one more than its length, or 0 for nil, and then its contents.
func counted(write func(*writer, reflect.Value), read func(r *reader, v reflect.Value, length int)) coder {
	return coder{
		func(w *writer, v reflect.Value) {
			if v.IsNil() {
				w.uint(0)
				return
			}
			w.uint(uint64(v.Len()) + 1)
			write(w, v)
		},
		func(r *reader, v reflect.Value) {
			if n := r.uint(); n > 0 {
				read(r, v, r.reserve(n-1))
			}
		},
	}
}

func (s *schema) slice(t reflect.Type) coder {
	contents := s.elements(t)
	return counted(contents.write, func(r *reader, v reflect.Value, length int) {
		if t == reflect.TypeFor[[]byte]() {
			v.SetBytes(r.bytes(uint64(length)))
			return
		}
		v.Set(reflect.MakeSlice(t, length, length))
		contents.read(r, v)
	})
}

// table codes a map, in no fixed order.
func (s *schema) table(t reflect.Type) coder {
	keys, values := s.coder(t.Key()), s.coder(t.Elem())
	return counted(func(w *writer, v reflect.Value) {
		key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		for pairs := v.MapRange(); pairs.Next(); {
			key.SetIterKey(pairs)
			value.SetIterValue(pairs)
			keys.write(w, key)
			values.write(w, value)
		}
	}, func(r *reader, v reflect.Value, length int) {
		v.Set(reflect.MakeMapWithSize(t, length))
		for range length {
			key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			keys.read(r, key)
			values.read(r, value)
			v.SetMapIndex(key, value)
		}
	})
}
