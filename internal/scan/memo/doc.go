// Package memo remembers the analyses of functions from one scan to the next.
//
// An analysis is a pure function of what it reads, so it is stored with a digest of each of these:
//
//   - the settings, and the function's role: whether it is called, has its address taken, and so on;
//   - its body, and that of each callee that it ran in place: the instructions without their lines,
//     what the flow package says of each, and the functions and globals that they mention;
//   - the code of the callees that had a part in a problem that it judged;
//   - each summary that it asked for.
//
// A scan goes bottom up as always, and takes a stored analysis when all its digests still match.
// Work therefore spreads from an edit to callers only for as long as summaries change.
//
// Functions, instructions, globals and location classes are numbered afresh in each build, so they are
// stored by name. Everything else is carried by reflection, which is why the engine can add fields freely.
// What the engine reads of the program is not found out in that way: a new fact has to be added to index.go
// or body.go, and a test says so.
package memo
