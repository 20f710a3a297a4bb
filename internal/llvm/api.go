package llvm

import (
	"fmt"
	"reflect"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
)

// ref is a pointer to one of LLVM's objects.
type ref = uintptr

// fn is the address of a C function.
type fn uintptr

// api lists the functions that we call, without their "LLVM" prefix.
type api struct {
	GetVersion, DisposeMessage, GetDiagInfoSeverity                               fn
	ContextCreate, ContextDispose, ContextSetDiagnosticHandler                    fn
	CreateMemoryBufferWithMemoryRangeCopy, ParseIRInContext                       fn
	GetTarget, GetSourceFileName, GetModuleFlag, GetModuleDataLayout, PointerSize fn

	GetFirstFunction, GetNextFunction, GetFirstGlobal, GetNextGlobal    fn
	GetFirstGlobalAlias, GetNextGlobalAlias, AliasGetAliasee            fn
	GetValueName2, GetLinkage, IsDeclaration, GlobalGetValueType        fn
	IsGlobalConstant, GetInitializer, GetFirstParam, GetNextParam       fn
	GetEnumAttributeKindForName, GetEnumAttributeAtIndex                fn
	GetCallSiteEnumAttribute, GetTypeAttributeValue                     fn
	TypeOf, GetTypeKind, TypeIsSized, GetIntTypeWidth, IntTypeInContext fn
	StoreSizeOfType, ABISizeOfType, OffsetOfElement                     fn
	GetStructName, CountStructElementTypes, StructGetTypeAtIndex        fn
	GetElementType, GetReturnType, IsFunctionVarArg                     fn

	GetValueKind, GetNumOperands, GetOperand, GetConstOpcode      fn
	ConstInt, ConstIntGetSExtValue, ConstBitCast, GetAsString     fn
	GetFirstBasicBlock, GetNextBasicBlock                         fn
	GetFirstInstruction, GetNextInstruction, GetInstructionOpcode fn
	GetNumSuccessors, GetSuccessor, GetCondition                  fn
	GetCalledValue, GetNumArgOperands, GetIncomingBlock           fn
	GetAllocatedType, GetGEPSourceElementType, GetVolatile        fn
	GetICmpPredicate, GetAtomicRMWBinOp, IsCleanup                fn
	GetNumIndices, GetIndices, GetOrdering                        fn

	MetadataAsValue, ValueAsMetadata, GetMetadataKind, GetMDString            fn
	GetNamedMetadataNumOperands, GetNamedMetadataOperands, PrintValueToString fn
	GlobalCopyAllMetadata, ValueMetadataEntriesGetMetadata                    fn
	DisposeValueMetadataEntries, DIGlobalVariableExpressionGetVariable        fn
	CreateDIBuilder, DisposeDIBuilder, DIBuilderCreateExpression              fn
	InstructionGetDebugLoc, DILocationGetLine, DILocationGetColumn            fn
	DILocationGetScope, DIScopeGetFile, DIFileGetDirectory, DIFileGetFilename fn
	GetSubprogram, DISubprogramGetLine, DIVariableGetFile, DIVariableGetLine  fn
	DITypeGetName, DITypeGetSizeInBits, DITypeGetOffsetInBits, DITypeGetFlags fn

	// Only some releases have these.
	GetNSW, GetDINodeTag, GetSwitchCaseValue, GetRawDataValues   fn `llvm:"optional"`
	SetIsNewDbgInfoFormat, GetFirstDbgRecord, GetNextDbgRecord   fn `llvm:"optional"`
	DbgRecordGetKind, DbgVariableRecordGetValue                  fn `llvm:"optional"`
	DbgVariableRecordGetVariable, DbgVariableRecordGetExpression fn `llvm:"optional"`
}

// bind fills a struct of functions.
func bind(functions any, library uintptr) error {
	for field, value := range reflect.ValueOf(functions).Elem().Fields() {
		address, err := purego.Dlsym(library, "LLVM"+field.Name)
		if err != nil && field.Tag.Get("llvm") != "optional" {
			return fmt.Errorf("it lacks LLVM%s", field.Name)
		}
		value.SetUint(uint64(address))
	}
	return nil
}

// call calls a function that returns a pointer, a 64-bit number or nothing.
//
//go:uintptrescapes
func (f fn) call(args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(uintptr(f), args...)
	return result
}

// number calls a function that returns an unsigned or an enum.
func (f fn) number(args ...uintptr) int { return int(uint32(f.call(args...))) }

// test calls a function that returns an LLVMBool.
func (f fn) test(args ...uintptr) bool { return f.number(args...) != 0 }

// bytes calls a function of the form char *f(object, length *). The result is LLVM's memory.
func (f fn) bytes(object ref) []byte {
	var length uint64 // some functions write only the low half
	data := f.call(object, uintptr(unsafe.Pointer(&length)))
	return view[byte](data, int(length))
}

// text is a copy of what bytes returns.
func (f fn) text(object ref) string { return string(f.bytes(object)) }

// named calls a function of the form f(object, name).
func (f fn) named(object ref, name string) uintptr {
	return f.call(object, uintptr(unsafe.Pointer(cString(name))), uintptr(len(name)))
}

// view is a C array as a slice.
func view[T any](address uintptr, length int) []T {
	if address == 0 {
		return nil
	}
	return unsafe.Slice(*(**T)(unsafe.Pointer(&address)), length)
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func goString(address uintptr) string {
	var s strings.Builder
	for ; address != 0 && view[byte](address, 1)[0] != 0; address++ {
		s.WriteByte(view[byte](address, 1)[0])
	}
	return s.String()
}

// takeMessage copies and frees a string that LLVM allocated for us.
func (a *api) takeMessage(message uintptr) string {
	defer a.DisposeMessage.call(message)
	return goString(message)
}

func (a *api) attributeKind(name string) uintptr {
	return uintptr(uint32(a.GetEnumAttributeKindForName.call(uintptr(unsafe.Pointer(cString(name))), uintptr(len(name)))))
}

func (a *api) operand(value ref, i int) ref { return a.GetOperand.call(value, uintptr(i)) }

// namedMetadata returns the nodes of a module's named list, as values.
func (a *api) namedMetadata(module ref, name string) []ref {
	nodes := make([]ref, uint32(a.GetNamedMetadataNumOperands.named(module, name)))
	if len(nodes) > 0 {
		a.GetNamedMetadataOperands.call(module, uintptr(unsafe.Pointer(cString(name))), uintptr(unsafe.Pointer(&nodes[0])))
	}
	return nodes
}

// attachment returns a global's first metadata node of a kind, or 0.
func (a *api) attachment(global ref, kind int) ref {
	var count uintptr
	entries := a.GlobalCopyAllMetadata.call(global, uintptr(unsafe.Pointer(&count)))
	defer a.DisposeValueMetadataEntries.call(entries)
	for i := range count {
		if node := a.ValueMetadataEntriesGetMetadata.call(entries, i); a.GetMetadataKind.number(node) == kind {
			return node
		}
	}
	return 0
}

// simpleExpressions returns the debug expression that does nothing and the one that only dereferences.
func (a *api) simpleExpressions(module ref) (empty, deref ref) {
	builder := a.CreateDIBuilder.call(module)
	defer a.DisposeDIBuilder.call(builder)
	operation := uint64(dwarfDeref)
	return a.DIBuilderCreateExpression.call(builder, 0, 0),
		a.DIBuilderCreateExpression.call(builder, uintptr(unsafe.Pointer(&operation)), 1)
}
