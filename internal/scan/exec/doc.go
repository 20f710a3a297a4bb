// Package exec runs one function symbolically and gives its summary and its errors.
//
// Paths advance through the control-flow graph in a searcher's order. States
// that meet are merged where that is exact, and beyond a limit the surplus is
// dropped, so the cost follows the size of the function and not its number of
// paths. A loop is run a few times, then once more in closed form: see widen.
//
// A call is handled by a library model, by the callee's summary, by running the
// callee in a child activation where its summary is too coarse, or as unknown code.
//
// Checkers raise problems; judge decides whether each is reported, left latent
// for the callers, or dismissed, and only then is the solver asked.
package exec
