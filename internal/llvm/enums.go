package llvm

// LLVMOpcode, as far as an opcode needs code of its own. See also operations.
const (
	opBr            = 2
	opSwitch        = 3
	opIndirectBr    = 4
	opInvoke        = 5
	opAdd           = 8
	opSub           = 10
	opMul           = 12
	opUDiv          = 14
	opShl           = 20
	opLShr          = 21
	opAShr          = 22
	opAnd           = 23
	opOr            = 24
	opAlloca        = 26
	opLoad          = 27
	opStore         = 28
	opGetElementPtr = 29
	opPtrToInt      = 39
	opIntToPtr      = 40
	opBitCast       = 41
	opICmp          = 42
	opPhi           = 44
	opCall          = 45
	opExtractValue  = 53
	opInsertValue   = 54
	opCmpXchg       = 56
	opAtomicRMW     = 57
	opLandingPad    = 59
	opAddrSpaceCast = 60
	opCallBr        = 67
	opPtrToAddr     = 69
)

// LLVMTypeKind.
const (
	typeVoid     = 0
	typeHalf     = 1
	typeFloat    = 2
	typeDouble   = 3
	typeX86FP80  = 4
	typeFP128    = 5
	typePPCFP128 = 6
	typeInteger  = 8
	typeStruct   = 10
	typeArray    = 11
	typePointer  = 12
	typeVector   = 13
	typeBFloat   = 18
)

// LLVMValueKind.
const (
	valueAlias       = 6
	valueExpression  = 10
	valueArray       = 11
	valueStruct      = 12
	valueVector      = 13
	valueUndef       = 14
	valueZero        = 15
	valueDataArray   = 16
	valueDataVector  = 17
	valueInt         = 18
	valueFloat       = 19
	valueNullPointer = 20
	valueInlineAsm   = 23
	valuePoison      = 25
)

// LLVMLinkage.
const (
	linkageExternal            = 0
	linkageAvailableExternally = 1
	linkageAppending           = 7
	linkageInternal            = 8
	linkagePrivate             = 9
)

// LLVMMetadataKind.
const (
	metadataLocalValue     = 2
	metadataGlobalVariable = 7 // DIGlobalVariableExpression
	metadataSubrange       = 9
	metadataBasicType      = 11
	metadataDerivedType    = 12
	metadataCompositeType  = 13
	metadataSubroutineType = 14
)

// LLVMDIFlags.
const (
	flagVirtual      = 1 << 5
	flagStaticMember = 1 << 12
	flagBitField     = 1 << 19
)

// LLVMDbgRecordKind.
const (
	recordLabel = iota
	recordDeclare
	recordValue
	recordAssign
)

// Operands of debug nodes that are the same in every release.
const (
	variableScopeOperand  = 0
	variableNameOperand   = 1
	variableTypeOperand   = 3
	subprogramNameOperand = 2
	subrangeCountOperand  = 0
)

const (
	functionAttributes = 0xffffffff // LLVMAttributeFunctionIndex
	firstIntPredicate  = 32         // LLVMIntEQ
	dwarfDeref         = 6          // DW_OP_deref
)
