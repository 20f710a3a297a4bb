package llvm

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/memward/memward/internal/ir"
)

// editAPI lists the functions that only an Editor calls.
type editAPI struct {
	LinkModules2, VerifyModule, WriteBitcodeToFile, AppendModuleInlineAsm                           fn
	CreatePassBuilderOptions, DisposePassBuilderOptions, RunPasses, GetErrorMessage                 fn
	GetNamedFunction, GetNamedGlobal, AddFunction, AddGlobal, GetParam, GetValueName                fn
	SetLinkage, SetInitializer, SetThreadLocal, SetAlignment, GetFunctionCallConv                   fn
	SetInstructionCallConv, CreateEnumAttribute, AddCallSiteAttribute                               fn
	FunctionType, VoidTypeInContext, PointerTypeInContext, ArrayType, ConstNull                     fn
	GetFirstUse, GetNextUse, GetUser, SetOperand, ReplaceAllUsesWith                                fn
	GetInstructionParent, GetBasicBlockTerminator, SetSuccessor, AddIncoming                        fn
	InsertBasicBlockInContext, AppendBasicBlockInContext, BasicBlockAsValue                         fn
	InstructionClone, InstructionRemoveFromParent, InstructionEraseFromParent                       fn
	CreateBuilderInContext, DisposeBuilder, InsertIntoBuilder, SetCurrentDebugLocation2, IsConstant fn
	PositionBuilderAtEnd, PositionBuilderBefore, DILocationGetInlinedAt                             fn
	BuildAlloca, BuildLoad2, BuildStore, BuildBinOp, BuildICmp, BuildSelect, BuildPhi               fn
	BuildIntCast2, BuildPtrToInt, BuildIntToPtr, BuildCall2                                         fn
	BuildBr, BuildCondBr, BuildUnreachable                                                          fn
	GetModuleFlag, GetVisibility                                                                    fn
	GetMDKindIDInContext, MDStringInContext2, MDNodeInContext2, SetMetadata                         fn
}

// Editor changes one module, in the calling process. It is for one goroutine.
type Editor struct {
	*Library
	editAPI
	context, module ref
	read            *moduleReader
	// builder makes instructions. mover places existing ones, and never has a source location to give them.
	builder, mover ref
	// noName is an empty C string.
	noName        ref
	word, pointer ref
	// rarely is the weights of a branch that nearly always takes its first edge.
	rarely ref
}

// Instruction identifies an instruction from one Read to the next, until it is erased.
type Instruction ref

// Edit opens a .bc or .ll file.
func (l *Library) Edit(path string) (*Editor, error) {
	e := &Editor{Library: l}
	if err := bind(&e.editAPI, l.handle); err != nil {
		return nil, fmt.Errorf("cannot use libLLVM %d: %w", l.major, err)
	}
	e.context = l.newContext()
	var err error
	if e.module, err = l.parseFile(e.context, path); err != nil {
		l.ContextDispose.call(e.context)
		return nil, err
	}
	e.builder, e.mover = e.CreateBuilderInContext.call(e.context), e.CreateBuilderInContext.call(e.context)
	e.word, e.pointer = e.integer(64), e.PointerTypeInContext.call(e.context, 0)
	e.noName = e.GetValueName.call(e.ConstNull.call(e.word))
	weight := func(n uintptr) ref { return e.ValueAsMetadata.call(e.ConstInt.call(e.integer(32), n, 0)) }
	e.rarely = e.node(e.metadataText("branch_weights"), weight(1<<20), weight(1))
	return e, nil
}

// Close frees the module.
func (e *Editor) Close() {
	e.DisposeBuilder.call(e.builder)
	e.DisposeBuilder.call(e.mover)
	e.ContextDispose.call(e.context)
}

// Read returns the module as it is now. Indexes and ids refer to the latest Read.
func (e *Editor) Read() *ir.Module {
	e.read = readModule(e.Library, e.context, e.module)
	return e.read.out
}

// OnlyCalled reports whether all that the module does with a function is to call it.
func (e *Editor) OnlyCalled(function int32) bool {
	callee := e.read.functions[function]
	for _, user := range e.users(callee) {
		if opcode := e.GetInstructionOpcode.number(user); opcode != opCall && opcode != opInvoke {
			return false
		}
		for i := range e.GetNumOperands.number(user) - 1 { // the last is what is called
			if e.operand(user, i) == callee {
				return false
			}
		}
	}
	return true
}

// Interposable reports whether a function is exported by what may become a shared library, so that the loader
// can send the module's own calls elsewhere.
func (e *Editor) Interposable(function int32) bool {
	const defaultVisibility = 0
	symbol := e.read.functions[function]
	return e.GetModuleFlag.named(e.module, "PIC Level") != 0 && e.GetModuleFlag.named(e.module, "PIE Level") == 0 &&
		e.read.linkage(symbol) == ir.Exported && e.GetVisibility.number(symbol) == defaultVisibility
}

// Link adds the definitions in a text of IR.
func (e *Editor) Link(text []byte) error {
	other, err := e.parse(e.context, "memward's own code", text)
	if err == nil && e.LinkModules2.test(e.module, other) {
		err = errors.New("memward's own code could not be linked in")
	}
	return err
}

// AddSection adds bytes to a section of the object file that is not loaded at run time.
func (e *Editor) AddSection(name string, content []byte) {
	text := fmt.Appendf(nil, ".pushsection %s,\"\",@progbits\n.ascii \"", name)
	for _, b := range content {
		text = append(text, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
	}
	e.AppendModuleInlineAsm.named(e.module, string(text)+"\"\n.popsection")
}

// Annotate attaches metadata, a list of texts, to an instruction.
func (e *Editor) Annotate(instr Instruction, kind string, texts ...string) {
	var items []ref
	for _, text := range texts {
		items = append(items, e.metadataText(text))
	}
	e.attach(ref(instr), kind, e.node(items...))
}

// Forget takes a kind of metadata off an instruction.
func (e *Editor) Forget(instr Instruction, kind string) { e.attach(ref(instr), kind, 0) }

// Erase removes an instruction whose result is not used.
func (e *Editor) Erase(instr Instruction) { e.InstructionEraseFromParent.call(ref(instr)) }

// Promote turns the slots that edits have made into registers.
func (e *Editor) Promote() error { return e.runPasses("mem2reg") }

// Save makes private what has a name with the prefix, drops it if it is unused, checks the module and writes it as bitcode.
func (e *Editor) Save(path, prefix string) error {
	hide := func(first, next fn) {
		for symbol := first.call(e.module); symbol != 0; symbol = next.call(symbol) {
			if strings.HasPrefix(e.GetValueName2.text(symbol), prefix) {
				e.SetLinkage.call(symbol, linkageInternal)
			}
		}
	}
	hide(e.GetFirstFunction, e.GetNextFunction)
	hide(e.GetFirstGlobal, e.GetNextGlobal)
	const returnStatus = 2
	var message uintptr
	broken := e.VerifyModule.test(e.module, returnStatus, uintptr(unsafe.Pointer(&message)))
	if cause, _, _ := strings.Cut(e.takeMessage(message), "\n"); broken {
		return fmt.Errorf("the edited code is not valid: %s", cause)
	}
	if err := e.runPasses("globaldce"); err != nil {
		return err
	}
	if e.WriteBitcodeToFile.test(e.module, uintptr(unsafe.Pointer(cString(path)))) {
		return fmt.Errorf("cannot write %s", path)
	}
	return nil
}

func (e *Editor) runPasses(passes string) error {
	options := e.CreatePassBuilderOptions.call()
	defer e.DisposePassBuilderOptions.call(options)
	if fault := e.RunPasses.call(e.module, uintptr(unsafe.Pointer(cString(passes))), 0, options); fault != 0 {
		return fmt.Errorf("cannot run %s: %s", passes, goString(e.GetErrorMessage.call(fault)))
	}
	return nil
}

func (e *Editor) users(value ref) (users []ref) {
	for use := e.GetFirstUse.call(value); use != 0; use = e.GetNextUse.call(use) {
		users = append(users, e.GetUser.call(use))
	}
	return users
}

func (e *Editor) integer(bits int) ref { return e.IntTypeInContext.call(e.context, uintptr(bits)) }

func (e *Editor) metadataText(text string) ref { return e.MDStringInContext2.named(e.context, text) }

func (e *Editor) node(items ...ref) ref {
	list := e.MDNodeInContext2.call(e.context, uintptr(unsafe.Pointer(unsafe.SliceData(items))), uintptr(len(items)))
	return e.MetadataAsValue.call(e.context, list)
}

func (e *Editor) attach(instr ref, kind string, node ref) {
	e.SetMetadata.call(instr, uintptr(uint32(e.GetMDKindIDInContext.named(e.context, kind))), node)
}
