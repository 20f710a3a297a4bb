package ir

import (
	"strconv"
	"strings"
)

// C's levels of precedence, loosest first.
const (
	conditionalLevel = iota
	orLevel
	xorLevel
	andLevel
	equalityLevel
	relationalLevel
	shiftLevel
	additiveLevel
	multiplicativeLevel
	unaryLevel
	postfixLevel
)

// expression is a C expression. One built from an unknown one is unknown too.
type expression struct {
	text  string // empty when unknown
	level int
	typ   typeRef
}

func (e expression) known() bool { return e.text != "" }

func atom(text string, typ typeRef) expression { return expression{text, postfixLevel, typ} }

func number(n int64) expression { return atom(strconv.FormatInt(n, 10), typeRef{}) }

// operand is the text to use where an operator of the given level needs it.
func (e expression) operand(level int) string {
	if e.level < level {
		return "(" + e.text + ")"
	}
	return e.text
}

func (e expression) withType(typ typeRef) expression {
	e.typ = typ
	return e
}

func prefixed(operator string, e expression) expression {
	if !e.known() {
		return e
	}
	if object, isAddress := strings.CutPrefix(e.text, "&"); isAddress && operator == "*" && e.level == unaryLevel {
		return atom(object, typeRef{})
	}
	return expression{text: operator + e.operand(unaryLevel), level: unaryLevel}
}

func suffixed(e expression, suffix string) expression {
	if !e.known() {
		return e
	}
	return atom(e.operand(postfixLevel)+suffix, typeRef{})
}

func infixed(left expression, operator string, level int, right expression) expression {
	if !left.known() || !right.known() {
		return expression{}
	}
	return expression{text: left.operand(level) + " " + operator + " " + right.operand(level+1), level: level}
}

// sum writes "a - 1" rather than "a + -1".
func sum(left, right expression) expression {
	if rest, negative := strings.CutPrefix(right.text, "-"); negative && right.level >= unaryLevel {
		return infixed(left, "-", additiveLevel, atom(rest, typeRef{}))
	}
	return infixed(left, "+", additiveLevel, right)
}

// typeRef is a source type with its module. The zero value is no type.
type typeRef struct {
	module *Module
	id     TypeID
}

func (t typeRef) get() Type {
	if t.module == nil {
		return Type{}
	}
	return t.module.Types[t.id]
}

func (t typeRef) elem() typeRef { return typeRef{t.module, t.get().Elem} }

func (t typeRef) isScalar() bool {
	kind := t.get().Kind
	return kind == SignedType || kind == UnsignedType || kind == FloatType || kind == PointerType
}
