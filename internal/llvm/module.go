package llvm

import (
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/memward/memward/internal/ir"
)

// moduleReader translates one module.
type moduleReader struct {
	*Library
	context, dataLayout ref
	out                 *ir.Module
	debug               *debugReader
	layouts             map[ref]*layout
	// constants starts with the addresses of all globals and functions.
	constants  map[ref]ir.Value
	intrinsics map[ref]intrinsic
	// globals, functions and sources are LLVM's side of out.Globals, out.Functions and their instructions.
	globals, functions []ref
	sources            [][]source
}

// intrinsic is an LLVM intrinsic whose calls do not stay calls.
type intrinsic uint8

const (
	notSpecial intrinsic = iota
	lifetimeStart
	lifetimeEnd
	threadLocalAddress
	debugDeclare
	debugValue
	debugAssign
	debugOther
)

func (i intrinsic) isDebug() bool { return i >= debugDeclare }

func intrinsicNamed(name string) intrinsic {
	switch {
	case strings.HasPrefix(name, "llvm.lifetime.start"):
		return lifetimeStart
	case strings.HasPrefix(name, "llvm.lifetime.end"):
		return lifetimeEnd
	case strings.HasPrefix(name, "llvm.threadlocal.address"):
		return threadLocalAddress
	case name == "llvm.dbg.declare":
		return debugDeclare
	case name == "llvm.dbg.value":
		return debugValue
	case name == "llvm.dbg.assign":
		return debugAssign
	case strings.HasPrefix(name, "llvm.dbg."):
		return debugOther
	}
	return notSpecial
}

func readModule(l *Library, context, module ref) *moduleReader {
	m := &moduleReader{
		Library:    l,
		context:    context,
		dataLayout: l.GetModuleDataLayout.call(module),
		layouts:    map[ref]*layout{},
		constants:  map[ref]ir.Value{},
		intrinsics: map[ref]intrinsic{},
	}
	m.out = &ir.Module{
		Triple:      goString(l.GetTarget.call(module)),
		PointerSize: int64(l.PointerSize.number(m.dataLayout)),
		WideSize:    m.wideSize(module),
	}
	m.debug = newDebugReader(l, context, module, m.out)

	// Every symbol gets its index before anything that may mention it is read.
	m.globals, m.functions = m.declareGlobals(module), m.declareFunctions(module)
	for i, global := range m.globals {
		m.readGlobal(global, m.out.Globals[i])
	}
	for i, function := range m.functions {
		m.sources = append(m.sources, m.readFunction(function, m.out.Functions[i]))
	}
	m.readAliases(module)
	return m
}

func (m *moduleReader) wideSize(module ref) int64 {
	flag := m.GetModuleFlag.named(module, "wchar_size")
	if flag == 0 {
		return 4
	}
	return int64(m.ConstIntGetSExtValue.call(m.operand(m.MetadataAsValue.call(m.context, flag), 0)))
}

func (m *moduleReader) declareGlobals(module ref) (globals []ref) {
	for g := m.GetFirstGlobal.call(module); g != 0; g = m.GetNextGlobal.call(g) {
		m.constants[g] = ir.Value{Kind: ir.GlobalAddress, Shape: m.shapeOf(g), Index: int32(len(globals))}
		m.out.Globals = append(m.out.Globals, &ir.Global{Name: m.symbolName(g), Linkage: m.linkage(g)})
		globals = append(globals, g)
	}
	return globals
}

func (m *moduleReader) declareFunctions(module ref) (functions []ref) {
	for f := m.GetFirstFunction.call(module); f != 0; f = m.GetNextFunction.call(f) {
		name := m.symbolName(f)
		if kind := intrinsicNamed(name); kind != notSpecial {
			m.intrinsics[f] = kind
			continue
		}
		m.constants[f] = ir.Value{Kind: ir.FunctionAddress, Shape: m.shapeOf(f), Index: int32(len(functions))}
		m.out.Functions = append(m.out.Functions, &ir.Function{
			Name:     name,
			Linkage:  m.linkage(f),
			NoReturn: m.GetEnumAttributeAtIndex.call(f, functionAttributes, m.attribute.noReturn) != 0,
			NoUnwind: m.GetEnumAttributeAtIndex.call(f, functionAttributes, m.attribute.noUnwind) != 0,
		})
		functions = append(functions, f)
	}
	return functions
}

func (m *moduleReader) readAliases(module ref) {
	for a := m.GetFirstGlobalAlias.call(module); a != 0; a = m.GetNextGlobalAlias.call(a) {
		target, linkage := m.constant(a), m.linkage(a)
		isSymbol := target.Kind == ir.FunctionAddress || target.Kind == ir.GlobalAddress && target.Int == 0
		if isSymbol && linkage != ir.Private {
			m.out.Aliases = append(m.out.Aliases, ir.Alias{Name: m.symbolName(a), Linkage: linkage, Target: target})
		}
	}
}

// symbolName drops the mark that tells LLVM not to decorate a name.
func (m *moduleReader) symbolName(symbol ref) string {
	return strings.TrimPrefix(m.GetValueName2.text(symbol), "\x01")
}

func (m *moduleReader) linkage(symbol ref) ir.Linkage {
	if m.IsDeclaration.test(symbol) {
		return ir.Declared
	}
	switch m.GetLinkage.number(symbol) {
	case linkageExternal:
		return ir.Exported
	case linkageInternal, linkagePrivate, linkageAppending: // each unit keeps its llvm.global_ctors
		return ir.Private
	}
	return ir.Weak
}

func isMangled(name string) bool { return strings.HasPrefix(name, "_Z") }

// demangled gives a C++ name without parameters or template arguments, and leaves others alone.
func demangled(name string) string {
	if !isMangled(name) {
		return name
	}
	return demangle.Filter(name, demangle.NoParams, demangle.NoTemplateParams, demangle.NoRust)
}
