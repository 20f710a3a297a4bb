package finding

import "cmp"

// Compare orders locations by file, line, column and function.
func (l Location) Compare(other Location) int {
	return cmp.Or(
		cmp.Compare(l.File, other.File),
		cmp.Compare(l.Line, other.Line),
		cmp.Compare(l.Column, other.Column),
		cmp.Compare(l.Function, other.Function),
	)
}
