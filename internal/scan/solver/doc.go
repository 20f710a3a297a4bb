// Package solver reasons about the conditions on a path.
//
// A Path keeps a range for each expression that it has seen tested. That
// settles nearly every branch at no cost, and errs towards "may be true". Only
// a path that is about to be reported goes to a Solver, a chain of stages that
// each answer what they can and pass the rest on:
//
//	Slice(Cache(Guess(z3)))
package solver
