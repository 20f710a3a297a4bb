package model

// The layout of a va_list in the System V ABI for x86-64.
const (
	vaListSize = 24
	// VariadicSlot is the space that a scalar argument takes on the stack.
	VariadicSlot = 8

	generalOffset, generalUsedUp = 0, 48
	floatOffset, floatUsedUp     = 4, 176
	stackArea, registerArea      = 8, 16
)

// startVariadic says that no argument came in a register, so that va_arg reads them one after the other from memory.
func startVariadic(c *Call) {
	area := c.Machine.Variadic()
	if area == nil {
		c.writeObject(0)
		return
	}
	c.Store(c.Pool.Plus(c.arg(0), generalOffset), c.number(generalUsedUp), 4, 0)
	c.Store(c.Pool.Plus(c.arg(0), floatOffset), c.number(floatUsedUp), 4, 0)
	c.Store(c.Pool.Plus(c.arg(0), stackArea), area, 8, 0)
	c.Store(c.Pool.Plus(c.arg(0), registerArea), area, 8, 0)
}
