package expr

import "testing"

func TestNoExpressionIsVastAsATree(t *testing.T) {
	for name, double := range map[string]func(*Pool, *Expr) *Expr{
		"operations": func(p *Pool, e *Expr) *Expr { return p.Binary(Mul, e, p.Plus(e, 1)) },
		"tuples":     func(p *Pool, e *Expr) *Expr { return p.Tuple(e, e) },
		"symbols": func(p *Pool, e *Expr) *Expr {
			load := func(size int64) *Expr {
				return p.Symbol(Spec{Origin: Initial, K: size, Args: []*Expr{e}, Bounds: Everything()})
			}
			return p.Add(load(4), load(8))
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, rounds := NewPool(), 0
			e := p.Symbol(Spec{Origin: Param, Bounds: Everything()})
			defer func() {
				if cause := recover(); cause != any(ErrTooLarge) || rounds < 10 {
					t.Fatalf("after %d rounds: %v", rounds, cause)
				}
				if size := treeSize(e); size > largestExtent {
					t.Errorf("the last expression has %d nodes", size)
				}
			}()
			for ; rounds < 64; rounds++ {
				e = double(p, e)
			}
		})
	}
}

func treeSize(e *Expr) int {
	size := 1
	for _, arg := range e.Args {
		size += treeSize(arg)
	}
	return size
}
