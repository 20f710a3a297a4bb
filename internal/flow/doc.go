// Package flow holds the cheap, path-insensitive facts about a program that the
// engines need before they look at any one path. Results are immutable, safe for
// concurrent use, and depend only on the input.
//
// # One function
//
// [Analyse] gives a [Body]: an order of blocks, the loops with their induction
// variables, the locals that can live in registers, a compact frame layout with
// liveness, the loads that must not read uninitialised bytes, and the array
// member that an address must stay inside. It is tuned to clang's unoptimised
// output, where every variable is an Alloca, and accepts optimised code too.
//
// # The whole program
//
// [AnalyseProgram] adds what needs every function, in passes that each read only
// those before:
//
//  1. places.go: the struct member, global or local that each access names, and
//     which of those have their address taken.
//  2. pointers.go, targets.go: function addresses flow forwards to indirect calls.
//     All objects of a struct type share one cell for each member, so copying a
//     struct moves nothing.
//  3. calls.go: the call graph, and from it a bottom-up schedule.
//  4. fates.go: what becomes of a pointer (written through, kept, returned) flows
//     backwards from its uses to parameters and globals.
//  5. classes.go, writes.go, effects.go: memory is split into classes by type, and
//     each function gets the set that it may write.
//  6. returns.go: the functions that never return, and those that may throw.
//
// # What is assumed
//
// Classes trust types. A member whose address is never taken is changed only by
// naming it, or by a library call whose destination is seen to be its struct;
// a cast between struct types, or a copy through void *, goes unnoticed. A program
// with a main function is taken to be complete, while in one without, exported
// functions and variables may be given anything. These facts steer a search for
// bugs. They do not prove that there are none.
package flow
