// Package scan finds memory errors in a whole program by symbolic execution.
//
// Functions are analysed callees first, in parallel, each into a summary that
// its callers use in place of its body. The sub-packages, from the bottom up:
//
//	trace    places in the program
//	expr     symbolic values
//	solver   the conditions on a path, and Z3 behind them
//	heap     the memory of a path
//	checker  what an error is
//	model    what library functions do
//	summary  what a function needs and does
//	search   which path is followed next
//	exec     one function's analysis
//	memo     analyses remembered between scans
//	narrate  reports in the program's own names
//
// The result depends only on the program and the options, not on the number of threads.
package scan
