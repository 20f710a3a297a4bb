package model

import (
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
)

// InLibrary reports whether a function's body comes from a system header.
func InLibrary(proc *ir.Proc) bool { return proc.Defined() && proc.Unit.Files[proc.Pos.File].System }

// FindTemplate returns the model of a function of the C++ library that has many mangled names, or nil.
// It stands in for the body too.
func FindTemplate(proc *ir.Proc) *Model {
	if !strings.HasPrefix(proc.Name, "_Z") || proc.Defined() && !InLibrary(proc) {
		return nil
	}
	const narrowString = "St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE"
	name := demangle.Filter(proc.Name, demangle.NoParams, demangle.NoTemplateParams)
	member, isMember := strings.CutPrefix(name, "std::__cxx11::basic_string::")
	constant := strings.HasPrefix(proc.Name, "_ZNK"+narrowString)
	if isMember && (constant || strings.HasPrefix(proc.Name, "_ZN"+narrowString)) && !strings.Contains(member, "_S_") {
		member, _, _ = strings.Cut(member, " ") // the conversion to a string_view
		return stringMember(member, parametersOf(proc.Name), constant)
	}
	switch name {
	case "std::allocator::allocator", "std::allocator::~allocator":
		return &Model{Names: name}
	case "__gnu_cxx::__is_single_threaded":
		// Counts come out the same either way.
		return &Model{name, "", returns(1)}
	case "std::char_traits::length":
		if parametersOf(proc.Name) == "s" {
			return &Model{name, "", func(c *Call) { c.Result = c.readString(0, 1) }}
		}
	}
	if proc.Defined() {
		return vectorHelper(name, proc)
	}
	return compiledMember(name, proc)
}

// parameters has a letter for each of a function's parameters, allocators apart:
//
//	s  const char *   S  const string &   M  string &&
//	n  size_t         c  char             ?  any other
type parameters string

func parametersOf(mangled string) (p parameters) {
	full := demangle.Filter(mangled, demangle.NoTemplateParams)
	list := full[strings.LastIndexByte(full, '(')+1 : max(strings.LastIndexByte(full, ')'), strings.LastIndexByte(full, '(')+1)]
	for parameter := range strings.SplitSeq(list, ", ") {
		switch parameter {
		case "", "std::allocator const&":
		case "char const*":
			p += "s"
		case "std::__cxx11::basic_string const&":
			p += "S"
		case "std::__cxx11::basic_string&&":
			p += "M"
		case "unsigned long", "unsigned int":
			p += "n"
		case "char":
			p += "c"
		default:
			p += "?"
		}
	}
	return p
}

// compiledMember covers the streams and exceptions, which are compiled into the library.
func compiledMember(name string, proc *ir.Proc) *Model {
	switch name {
	case "std::operator<<":
		switch parametersOf(proc.Name) {
		case "?s":
			return &Model{name, "Az", returnsArg(0)}
		case "?S":
			return &Model{name, "Ap", returnsArg(0)}
		}
		return &Model{name, "A", returnsArg(0)}
	case "std::ostream::operator<<", "std::basic_ostream::operator<<", "std::endl", "std::flush", "std::ostream::flush", "std::ostream::put":
		return &Model{name, "A", returnsArg(0)}
	case "std::ostream::write", "std::__ostream_insert":
		return &Model{name, "A", func(c *Call) { c.read(1, c.arg(2), 1, false); c.Result = c.arg(0) }}
	case "std::logic_error::logic_error", "std::runtime_error::runtime_error", "std::out_of_range::out_of_range",
		"std::invalid_argument::invalid_argument", "std::length_error::length_error", "std::overflow_error::overflow_error":
		return &Model{name, "wp", nil}
	case "std::istream::operator>>":
		return extraction(name, proc.Name)
	}
	return nil
}

// extraction reads an integer, which the outside world chooses.
func extraction(name, mangled string) *Model {
	size, found := map[string]int64{"s": 2, "t": 2, "i": 4, "j": 4, "l": 8, "m": 8, "x": 8, "y": 8}[strings.TrimPrefix(mangled, "_ZNSirsER")]
	if !found {
		return nil
	}
	return &Model{name, "AW", func(c *Call) {
		c.store(1, c.Fresh(expr.Input, expr.Signed(8*size)), size)
		c.Result = c.arg(0)
	}}
}

// yieldsUnknown returns a value that depends on contents which are not followed.
func yieldsUnknown(c *Call) {
	if shape := c.Site.Instr().Shape; shape.Class == ir.Int {
		c.Result = c.Fresh(expr.Havoc, expr.Signed(int64(shape.Bits)), c.Args...)
	}
}
