package ir

// Pointee returns the source type of the object that starts at an address, and the module whose Types
// that refers to. The type is zero where debug information does not tell.
func (p *Proc) Pointee(address Value) (*Module, Type) {
	d := describer{Proc: p}
	if l := d.locate(address); l.offset == 0 {
		return l.typ.module, l.typ.get()
	}
	return nil, Type{}
}
