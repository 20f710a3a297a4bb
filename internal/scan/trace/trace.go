// Package trace says where in a program something happened.
package trace

import "github.com/memward/memward/internal/ir"

// Site is an instruction.
type Site struct {
	Proc  *ir.Proc
	Index int32
}

// Instr returns the instruction itself.
func (s Site) Instr() *ir.Instr { return &s.Proc.Instrs[s.Index] }

// Chain is a site and the calls that lead to it, outermost first. It is immutable.
type Chain struct {
	Site
	// Inner is the place within the function that Site calls, or nil.
	Inner *Chain
	// Operand is the index, in the instruction's Args, of the pointer concerned, or -1.
	Operand int32
	// Time orders the events of one path.
	Time int32
}

// Last returns the innermost link.
func (c *Chain) Last() *Chain {
	for c.Inner != nil {
		c = c.Inner
	}
	return c
}

// Then returns a copy of c that goes on into inner. It returns nil for a nil inner.
func (c *Chain) Then(inner *Chain) *Chain {
	if c == nil || inner == nil {
		return inner
	}
	link := *c
	link.Inner = c.Inner.Then(inner)
	return &link
}

// Depth counts the links.
func (c *Chain) Depth() int {
	depth := 0
	for ; c != nil; c = c.Inner {
		depth++
	}
	return depth
}

// Apart returns c from the first link on that it does not share with other.
func (c *Chain) Apart(other *Chain) *Chain {
	for c.Inner != nil && other.Inner != nil && c.Site == other.Site {
		c, other = c.Inner, other.Inner
	}
	return c
}
