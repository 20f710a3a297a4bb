package flow

import "github.com/memward/memward/internal/ir"

// writeCollector gathers what instructions write themselves, and the functions that write for them.
type writeCollector struct {
	*Program
	locals  bool // whether writes to the function's own locals count
	written Set
	callees []int32
	unknown bool
}

func (c *writeCollector) set() Set {
	if c.written == nil {
		c.written = c.classes.newSet()
	}
	return c.written
}

func (c *writeCollector) addInstr(body *Body, id int32) {
	switch in := &body.proc.Instrs[id]; {
	case isCall(in.Op):
		c.addCall(body, id)
	case in.Op == ir.Assembly && len(in.Args) > 0:
		c.set().addAll(c.classes.outside.set())
		c.unknown = true
	case isWrite(in.Op) && !body.isPromoted(in.Args[0]):
		_, local := body.localAt(in.Args[0])
		class, size := c.ClassOf(body.proc, id), accessShape(in).Size()
		switch {
		case local && !c.locals:
		case class == AnyClass:
			c.addBytes(body, in.Args[0], size)
		default:
			c.set().Add(class)
			// A struct that arrives in registers is stored as integers, whatever its members.
			if local && class < firstNamedClass {
				c.addMembers(body, in.Args[0], size)
			}
		}
	}
}

func (c *writeCollector) addCall(body *Body, id int32) {
	call := &body.proc.Instrs[id]
	targets, exact := c.Targets(body.proc, id)
	if !exact {
		c.callees = append(c.callees, c.anyCallback())
		return
	}
	for _, callee := range targets {
		switch {
		case c.followsBody(callee):
			c.callees = append(c.callees, int32(callee.ID))
		case c.leavesProgram(callee):
			c.callees = appendIDs(append(c.callees, int32(callee.ID)), c.sites[callID{body.proc.ID, id}].given)
		default:
			for i, arg := range call.Args[1:] {
				if c.externals[callee.ID].Writes&ArgumentBit(i) == 0 || arg.Shape.Class != ir.Pointer || arg.Kind == ir.Constant {
					continue
				}
				if _, local := body.localAt(arg); c.locals || !local {
					c.addBytes(body, arg, writtenLength(callee, call))
				}
			}
		}
	}
}

// addBytes records a write that has no type. A length of 0 is unknown.
func (c *writeCollector) addBytes(body *Body, address ir.Value, length int64) {
	c.set().addAll(c.classes.generic.set())
	c.addMembers(body, address, length)
}

func (c *writeCollector) addMembers(body *Body, address ir.Value, length int64) {
	at := c.pointeeOf(body, address, 0)
	if length == 0 {
		length = at.size
	}
	c.members.overlapping(at.object, at.offset, at.offset+length, 0, func(member int32) {
		if class := c.classes.ofMember[member]; class != AnyClass {
			c.set().Add(class)
		}
	})
}
