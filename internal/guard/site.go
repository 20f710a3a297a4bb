package guard

import (
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/guard/proof"
	"github.com/memward/memward/internal/guard/shadow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/llvm"
)

// site is one of ASan's checks, while it is worked on.
type site struct {
	proof.Check
	*Site
	// number is its place among the module's.
	number int
	call   llvm.Instruction
	// sound says that a sound build keeps it.
	sound     bool
	hasFailed bool
}

const recoverSuffix = "_noabort"

// checkAt recognises a call of __asan_load4, __asan_storeN and the like.
func checkAt(f *proof.Function, id int32) (check proof.Check, ok bool) {
	call := &f.Instrs[id]
	name, recovers := strings.CutSuffix(f.Callee(call), recoverSuffix)
	size, reads := strings.CutPrefix(name, "__asan_load")
	size, writes := strings.CutPrefix(size, "__asan_store")
	if !reads && !writes || call.Op != ir.Call || len(call.Args) < 2 {
		return check, false
	}
	check = proof.Check{ID: id, Address: call.Args[1], Access: shadow.Access{Write: writes, Odd: size == "N"}, Recovers: recovers}
	if !check.Odd {
		check.Size, _ = strconv.ParseInt(size, 10, 8) // 0 for another function
	} else if length := call.Args[len(call.Args)-1]; length.Kind == ir.Constant {
		check.Size = length.Int
	}
	return check, check.Size > 0
}

// findSites lists a function's checks.
func (u *unit) findSites(f *function) {
	for id := range int32(len(f.Instrs)) {
		if check, ok := checkAt(f.Function, id); ok {
			record := &Site{Location: u.locate(f.Instrs[id].Pos), Bytes: check.Size, Writes: check.Write, Mode: Full}
			record.Function = f.SourceName
			f.sites = append(f.sites, &site{Check: check, Site: record, number: len(u.ledger.Sites), call: f.body.At(id), hasFailed: u.hasFailed(f, id, record.Location)})
			u.ledger.Sites = append(u.ledger.Sites, record)
		}
	}
}

// hasFailed also asks about the calls that an access was inlined through, since a report blames the user's own line.
func (u *unit) hasFailed(f *function, id int32, at finding.Location) bool {
	return u.HasFailed != nil && (u.HasFailed(at) || slices.ContainsFunc(f.body.InlinedAt(id), func(call ir.Pos) bool { return u.HasFailed(u.locate(call)) }))
}

func (u *unit) locate(pos ir.Pos) finding.Location {
	return finding.Location{File: u.code.Files[pos.File].Path, Line: int(pos.Line), Column: int(pos.Column)}
}

// annotate puts what was decided on the access that a check is for.
func (f *function) annotate(s *site) {
	for id := s.ID; id < f.Blocks[f.Instrs[s.ID].Block].End; id++ {
		if op := f.Instrs[id].Op; op == ir.Load || op == ir.Store || op == ir.Exchange || op == ir.CompareSwap {
			f.body.Annotate(f.body.At(id), "memward", "mode="+string(s.Mode), "reason="+string(s.Reason), "verdict="+string(s.Verdict))
			if s.Mode == None {
				f.body.Annotate(f.body.At(id), "nosanitize")
			}
			return
		}
	}
}
