package build

// Error is a failure that the user can mend.
type Error struct {
	Problem string // the thing and the cause
	Hint    string // the way out; may be empty
}

func (e *Error) Error() string { return withHint(e.Problem, e.Hint) }

// CompileError says why one unit did not compile. Other units are not affected.
type CompileError struct {
	Source string // as in Unit.Name
	Cause  string // clang's first error
	Hint   string // may be empty
	Output string // all that clang printed
}

func (e *CompileError) Error() string {
	return withHint("cannot compile "+e.Source+": "+e.Cause, e.Hint)
}

func withHint(problem, hint string) string {
	if hint == "" {
		return problem
	}
	return problem + "\n  " + hint
}
