package tool

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
)

// Warning is a tool's report of a memory error.
type Warning struct {
	Kind    finding.Kind
	Message string
	// Places has the location, then the trace.
	Places  []finding.Location
	Witness []finding.Value
}

func (w Warning) String() string {
	return fmt.Sprintf("%s: %s: %s", w.Where(), w.Kind, w.Message)
}

// Where gives the location without its directory, since tools differ in what their paths are relative to.
func (w Warning) Where() string {
	return fmt.Sprintf("%s:%d", filepath.Base(w.Places[0].File), w.Places[0].Line)
}

// Mentions reports whether a line is the warning's location or in its trace.
func (w Warning) Mentions(file string, line int) bool {
	return slices.ContainsFunc(w.Places, func(place finding.Location) bool {
		return place.Line == line && filepath.Base(place.File) == filepath.Base(file)
	})
}

// Family joins the kinds that tools give to one bug: all overflows, and a
// double free with a use after free, since a destructor reads before it frees.
func Family(kind finding.Kind) finding.Kind {
	switch {
	case strings.HasSuffix(string(kind), string(AnyOverflow)):
		return AnyOverflow
	case kind == finding.DoubleFree:
		return finding.UseAfterFree
	}
	return kind
}
