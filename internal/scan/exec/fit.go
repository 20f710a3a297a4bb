package exec

import (
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
)

// IntendedType returns what a call's result is taken to point to by the instruction that stores it, or else 0.
func IntendedType(proc *ir.Proc, in *ir.Instr) ir.TypeID {
	if in.Op != ir.Store || in.Args[1].Kind != ir.Result || in.Args[1].Shape.Class != ir.Pointer {
		return 0
	}
	if op := proc.Instrs[in.Args[1].Index].Op; op != ir.Call && op != ir.Invoke {
		return 0
	}
	return proc.TargetPointee(in.Args[0])
}

// checkFit shows the checkers a new block that a store gives a type to.
func (a *activation) checkFit(s *state, store *ir.Instr, value *expr.Expr) {
	if !value.From(expr.Block.Flag()) {
		return
	}
	if pointee := IntendedType(a.proc, store); pointee != 0 {
		a.event(s, value, a.here(s, 0), func(c *checker.Context, rule *checker.Checker) {
			if rule.OnAssign != nil {
				rule.OnAssign(c, a.proc.Unit.Module, pointee)
			}
		})
	}
}
