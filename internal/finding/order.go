package finding

import "cmp"

// Compare orders locations by file, line, column and function, then by module and offset.
func (l Location) Compare(other Location) int {
	return cmp.Or(
		cmp.Compare(l.File, other.File),
		cmp.Compare(l.Line, other.Line),
		cmp.Compare(l.Column, other.Column),
		cmp.Compare(l.Function, other.Function),
		cmp.Compare(l.Module, other.Module),
		cmp.Compare(l.Offset, other.Offset),
	)
}
