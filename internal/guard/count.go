package guard

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/llvm"
)

// Places in a profile's record.
const (
	workOffset  = 8 + digestSize + 8
	testsOffset = workOffset + 8
	sitesOffset = testsOffset + 8
)

// addCounters defines the module's record, and a destructor that saves it.
func (u *unit) addCounters() error {
	if !u.Count {
		return nil
	}
	header := recordHeader{Magic: [7]byte([]byte(profileMagic)), Version: profileVersion, Digest: [digestSize]byte([]byte(u.ledger.Digest)), Sites: int64(len(u.ledger.Sites))}
	record, err := binary.Append(nil, binary.LittleEndian, header)
	if err != nil {
		return err
	}
	record = append(record, make([]byte, 16*header.Sites)...)
	for _, f := range u.functions {
		for _, s := range f.sites {
			var flags byte
			if s.sound {
				flags |= keptBySound
			}
			if s.Verdict == finding.Suspect {
				flags |= isSuspect
			}
			record = append(record, flags)
		}
	}
	var content []byte
	for _, b := range record {
		content = fmt.Appendf(content, `\%02X`, b)
	}
	return u.editor.Link(fmt.Appendf(scheduled("dtors", 1, "at_exit"), `
		@%[1]scounts = global [%[2]d x i8] c"%[3]s", align 8
		declare void @%[1]ssave(ptr, i64)
		define void @%[1]sat_exit() {
			call void @%[1]ssave(ptr @%[1]scounts, i64 %[2]d)
			ret void
		}`, privatePrefix, len(record), content))
}

func (u *unit) raise(body *llvm.Body, before llvm.Instruction, offset int, by int64) {
	if u.Count {
		counter := llvm.Variable(privatePrefix+"counts", 0).AsWord().Plus(int64(offset))
		body.Insert(before, counter.Store(counter.Load(8, false).Plus(by)))
	}
}

// countWork counts what the function does in any version of its code.
func (u *unit) countWork(f *function) {
	if !u.Count {
		return
	}
	isCheck := map[int32]bool{}
	for _, s := range f.sites {
		u.raise(f.body, s.call, sitesOffset+16*s.number, 1)
		isCheck[s.ID] = true
	}
	for _, block := range f.Blocks {
		work, first := int64(0), block.End
		for id := block.End - 1; id >= block.First; id-- {
			if op := f.Instrs[id].Op; op != ir.Phi && op != ir.LandingPad {
				if first = id; !isCheck[id] && !slices.Contains([]ir.Op{ir.PtrToInt, ir.IntToPtr, ir.Copy, ir.Jump}, op) {
					work++
				}
			}
		}
		u.raise(f.body, f.body.At(first), workOffset, work)
	}
}

func (u *unit) countTest(body *llvm.Body, at int32) { u.raise(body, body.At(at), testsOffset, 1) }

func (u *unit) countCheck(body *llvm.Body, r remaining) {
	u.raise(body, r.call, sitesOffset+16*r.site.number+8, 1)
}
