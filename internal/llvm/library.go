package llvm

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/memward/memward/internal/ir"
)

// Library is a libLLVM loaded into this process. It is safe for concurrent use.
type Library struct {
	api
	handle    uintptr
	major     int
	attribute struct{ noReturn, noUnwind, noUndef, byValue, structReturn uintptr }
}

// Open loads libLLVM, given as a path or as a name for the dynamic linker. It stays loaded.
func Open(path string) (*Library, error) {
	l := &Library{}
	handle, err := purego.Dlopen(path, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	if err == nil {
		l.handle, err = handle, bind(&l.api, handle)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w\n  Install the libLLVM that matches your clang, %d or later. To check it, run: memward doctor",
			path, err, oldestRelease)
	}
	var major uint32
	l.GetVersion.call(uintptr(unsafe.Pointer(&major)), 0, 0)
	l.major = int(major)
	l.attribute.noReturn = l.attributeKind("noreturn")
	l.attribute.noUnwind = l.attributeKind("nounwind")
	l.attribute.noUndef = l.attributeKind("noundef")
	l.attribute.byValue = l.attributeKind("byval")
	l.attribute.structReturn = l.attributeKind("sret")
	return l, nil
}

// Read reads a .bc or .ll file. A damaged one may end the process: see [Reader].
func (l *Library) Read(path string) (*ir.Module, error) {
	context := l.newContext()
	defer l.ContextDispose.call(context) // and the module with it
	module, err := l.parseFile(context, path)
	if err != nil {
		return nil, err
	}
	return readModule(l, context, module).out, nil
}

func (l *Library) newContext() ref {
	context := l.ContextCreate.call()
	// Without a handler LLVM prints diagnostics and may exit. Any harmless function of one serves.
	l.ContextSetDiagnosticHandler.call(context, uintptr(l.GetDiagInfoSeverity), 0)
	return context
}

func (l *Library) parseFile(context ref, path string) (module ref, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	if len(content) == 0 {
		return 0, fmt.Errorf("cannot read %s: the file is empty\n  Compile it again", path)
	}
	return l.parse(context, path, content)
}

func (l *Library) parse(context ref, path string, content []byte) (module ref, err error) {
	buffer := l.CreateMemoryBufferWithMemoryRangeCopy.call(
		uintptr(unsafe.Pointer(&content[0])), uintptr(len(content)), uintptr(unsafe.Pointer(cString(path))))
	var message uintptr
	failed := l.ParseIRInContext.call(context, buffer, uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(&message)))
	if uint32(failed) != 0 {
		return 0, l.parseError(path, l.takeMessage(message))
	}
	l.exposeVariables(module)
	return module, nil
}

func (l *Library) parseError(path, message string) error {
	cause, _, _ := strings.Cut(strings.TrimPrefix(message, path+":"), "\n")
	cause = strings.TrimSpace(strings.Replace(cause, "error: ", "", 1))
	return fmt.Errorf("cannot read %s: %s\n  It is damaged, is not LLVM IR, or is newer than LLVM %d. Compile it again with clang %[3]d, or have memward use the clang that wrote it",
		path, cause, l.major)
}
