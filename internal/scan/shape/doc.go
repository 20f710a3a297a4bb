// Package shape infers what a function needs and does to linked lists of any length, by bi-abduction over
// symbolic heaps, after Calcagno, Distefano, O'Hearn and Yang.
//
// A heap is a separating conjunction of chunks: cells, and list segments that are singly or doubly linked
// and may own what their nodes point to. Only pointers are followed. A test of a number goes both ways.
//
// A run executes the function from a candidate precondition. An access to memory that the caller must supply
// adds it to the precondition (the anti-frame). A call matches the callee's precondition against the heap and
// leaves the rest alone (the frame). At loop heads, nodes that nothing else points to are folded into
// segments, which leaves finitely many heaps, so a run ends at a fixed point.
//
// Folding a precondition is a guess. So each precondition that a run abduces is the candidate of another run,
// and becomes a Spec only once a run from it needs nothing more and meets no error. A recursive function
// assumes its candidates at its own calls, until their postconditions stop growing.
//
// Forgetting numbers and lengths lets a run take paths that the program cannot. An error is therefore only a
// suspicion, which package exec has to find a real path for. What does not fit the domain, such as a tree or
// an array of lists, gets no Spec.
package shape
