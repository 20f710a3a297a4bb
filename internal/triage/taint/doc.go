// Package taint traces a crash back to the statements that may have caused it, by program analysis alone.
//
// [Trace] forms hypotheses from the report, picks the access that failed among those on its line, and then asks,
// best first, where the bad value came from: through local variables by their reaching assignments, through calls by
// the report's stacks, and through a struct's member by all that write that member of that type. It does not know
// which of those ran, so each step lowers a weight. A statement that can make a value bad (a null, a free, a missing
// initialisation, a short size) multiplies the weight by how suspicious it is, and the products rank the causes.
//
// Where there is no IR, the source is searched as text for what writes and frees the member.
package taint
