// Package guard takes out of AddressSanitizer's work the checks that are not needed.
//
// Clang optimises and instruments a file as it always does, but writes each check as a call. [Instrument] then decides
// on every one of those calls, and the result goes to clang's code generator with no further optimisation.
//
//	site.go     the checks that ASan made
//	verdict.go  what the scan says of each
//	mode.go     which of them a guided build may run less often
//	proof/      which are sure to pass, and the tests that stand in for others
//	copy.go     the checked copy of the code that a failed test leads to
//	sample.go   the copy that runs now and then in a guided build
//	stretch.go  which code shares a counter, given a profile
//	lower.go    the checks that remain, inline or as calls
//	ledger.go   the record of all this in the object file
//	count.go    the counters of a build that writes a profile
//	profile.go  counts from a run
//	stats.go    totals of ledgers and counts
package guard

import _ "embed" // the runtime

// Runtime is the C that guarded code calls. The user's clang compiles it, for Options.Runtime.
//
//go:embed runtime/guard.c
var Runtime string

// privatePrefix starts the names of all that is added to an object file and not seen outside it.
const privatePrefix = "__memward_"
