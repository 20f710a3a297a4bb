package explain

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/dump"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/rewrite/x86"
	"github.com/memward/memward/internal/triage/code"
	"github.com/memward/memward/internal/triage/taint"
)

// machine reads the instruction that has failed, and opens the dump to the analysis.
func (j Job) machine() (m taint.Machine, instruction string) {
	if j.Dump != nil {
		m.Block = j.block
		m.Read = func(function, expression string) (uint64, bool) {
			o, err := j.evaluate(function, expression)
			return o.Value, err == nil && o.IsScalar
		}
	}
	r := j.Report
	if len(r.Stack) == 0 || r.Registers == nil || r.Kind != finding.NullDeref && r.Kind != finding.WildAccess && r.Kind != finding.UseAfterFree {
		return m, ""
	}
	top := r.Stack[0]
	if j.Dump != nil && len(j.Dump.Frames) > 0 && !j.Dump.Frames[0].IsReturn {
		top = j.Dump.Frames[0].Location
	}
	binary, address := j.Binaries.Locate(top)
	library, err := x86.Open()
	// In a library's function, the instruction says nothing of the user's line.
	if binary == nil || err != nil || r.Stack.User()[0] != r.Stack[0] {
		return m, ""
	}
	decoder, bytes := library.Decoder(), binary.Code(address)
	if len(bytes) == 0 {
		return m, ""
	}
	instruction, _ = decoder.Text(bytes, address)
	for _, operand := range decoder.Operation(bytes, address).Operands {
		if operand.Kind == x86.InMemory && operand.Base != x86.NoRegister {
			m.Pointer, m.Displacement = valueOf(r, operand.Base), &operand.Value
		}
	}
	return m, instruction
}

func valueOf(r crash.Report, register x86.Register) *uint64 {
	name := x86.RegisterNames()[register]
	for _, known := range r.Registers {
		if value, err := strconv.ParseUint(strings.TrimPrefix(known.Value, "0x"), 16, 64); err == nil && strings.Replace(known.Name, "r0", "r", 1) == name {
			return &value
		}
	}
	return nil
}

// evaluate reads an expression in the innermost frame of a function.
func (j Job) evaluate(function, expression string) (dump.Object, error) {
	for i, frame := range j.Dump.Frames {
		binary, address := j.Binaries.Locate(frame.Location)
		if frame.IsReturn && frame.Offset == 0 {
			address--
		}
		if code.ShortName(frame.Function) == code.ShortName(function) ||
			binary != nil && slices.ContainsFunc(binary.Frames(address), func(call finding.Location) bool { return code.ShortName(call.Function) == code.ShortName(function) }) {
			return j.Dump.Evaluate(i, expression)
		}
	}
	return dump.Object{}, errors.New("that function is not on the stack")
}

func (j Job) block(address uint64) (taint.Block, bool) {
	b, exists := j.Dump.BlockAt(address)
	if !exists {
		return taint.Block{}, false
	}
	var r crash.Report
	text := fmt.Sprintf("%#x, of %s, is %s", b.Start, b.Cache, map[bool]string{false: "in use", true: "free"}[b.IsFree])
	if b.AllocatedBy != nil {
		r.Allocated, text = crash.Stack{*b.AllocatedBy}, text+"; allocated by "+b.AllocatedBy.Function
	}
	// In a block that is in use, the record of a free is of its last life.
	if b.FreedBy != nil && b.IsFree {
		r.Freed, text = crash.Stack{*b.FreedBy}, text+", freed by "+b.FreedBy.Function
	}
	r = InTree(j.Tree, j.Binaries.Symbolise(r))
	return taint.Block{Text: text, IsFree: b.IsFree, Allocated: r.Allocated, Freed: r.Freed}, true
}

// InTree gives a report the tree's paths, where it has the files.
func InTree(tree *code.Tree, r crash.Report) crash.Report {
	isUsers := map[string]bool{}
	for _, frame := range slices.Concat(r.Stack.User(), r.Allocated.User(), r.Freed.User()) {
		isUsers[frame.File] = true
	}
	// A file of another project may have the name of one here, and then none of the frames' functions.
	fits := map[string]string{}
	for _, frame := range slices.Concat(r.Stack, r.Allocated, r.Freed) {
		if path := tree.Find(frame.File); isUsers[frame.File] && path != "" && (path == frame.File || tree.File(path).Mentions(code.ShortName(frame.Function))) {
			fits[frame.File] = path
		}
	}
	return r.WithPaths(func(path string) string {
		if fits[path] != "" {
			return fits[path]
		}
		return path
	})
}
