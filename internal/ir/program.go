package ir

// Program is a set of modules whose symbols are resolved.
type Program struct {
	Units []*Unit
	// Procs and Statics hold every definition that is in use and one entry for
	// each name that is not defined, in an order that depends only on the input.
	Procs   []*Proc
	Statics []*Static
}

// Unit is a module in a program.
type Unit struct {
	*Module
	// Procs and Statics say what each of Module.Functions and Module.Globals resolves to.
	Procs   []*Proc
	Statics []*Static
}

// Proc is a function in a program.
type Proc struct {
	*Function
	ID   int // index in Program.Procs
	Unit *Unit
}

// Static is a global in a program.
type Static struct {
	*Global
	ID   int // index in Program.Statics
	Unit *Unit
}
