package taint

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/finding"
)

var (
	chainOfMembers = regexp.MustCompile(`[A-Za-z_]\w*(?:(?:->|\.)\w+)*(?:->|\[)|[A-Za-z_]\w*(?:(?:->|\.)\w+)+`)
	wholeChain     = regexp.MustCompile(`[A-Za-z_]\w*(?:(?:->|\.)\w+)+`)
	assignee       = regexp.MustCompile(`[A-Za-z_]\w* += `)
	kernelAddress  = regexp.MustCompile(`\bff[0-9a-f]{14}\b`)
	nullAssignment = regexp.MustCompile(`=\s*(?:NULL|nullptr|0)\s*;`)
)

func addressesIn(text string) (all []uint64) {
	for _, digits := range kernelAddress.FindAllString(text, -1) {
		address, _ := strconv.ParseUint(digits, 16, 64) // it has matched
		all = append(all, address)
	}
	return all
}

// objectInText takes the longest chain of members on the line for the bad pointer.
func (t *tracer) objectInText() finding.Object {
	o := finding.Object{Location: t.stack[0]}
	pattern := chainOfMembers
	// These go wrong with a value, and not with the pointer to it.
	if t.Report.Kind == finding.Leak || t.Report.Kind == finding.AssertionFailure {
		pattern = wholeChain
	}
	for _, chain := range pattern.FindAllString(t.tree.File(o.File).Code(o.Line), -1) {
		if chain = strings.TrimRight(chain, "->["); strings.Count(chain, "->")+strings.Count(chain, ".") > strings.Count(o.Expression, "->")+strings.Count(o.Expression, ".") || o.Expression == "" {
			o.Expression = chain
		}
	}
	if o.Expression == "" {
		o.Expression = strings.TrimRight(assignee.FindString(t.tree.File(o.File).Code(o.Line)), " \t=")
	}
	if strings.ContainsAny(o.Expression, ".>") {
		o.Field = lastName(o.Expression)
	}
	return o
}

// fromText searches the files that have no IR for what assigns or frees the member that holds the pointer.
func (t *tracer) fromText(w trail, o finding.Object, accesses []access) {
	name := o.Field
	if len(accesses) > 0 {
		name = ""
		if m, isMember := holderOf(accesses[0].Proc, accesses[0].base); isMember {
			name = m.name(accesses[0].Proc)
		}
	}
	if name == "" || w.fault == lost || w.fault == freed && t.Report.Freed != nil {
		return
	}
	member := `(?:->|\.)` + regexp.QuoteMeta(name)
	pattern, text := member+`\s*=[^=]`, "'%s' is assigned, as a search of the text shows"
	if w.fault == freed {
		pattern, text = `(?i:free|put|release|delete)\w*\s*[( ].*`+member+`\s*[,);]`, "'%s' is freed, as a search of the text shows"
	}
	found := t.tree.Search(name, regexp.MustCompile(pattern), o.File)
	for i, place := range found {
		if t.isCompiled[place.File] {
			continue
		}
		// Other types may have a member of that name, and more so the farther the file is.
		next := w.times(0.6 / math.Pow(float64(i+1), 0.2))
		next.last = t.add(w.last, place, name, text, name)
		switch {
		case w.fault == freed:
			t.suspect(next, 1, fmt.Sprintf("'%s' may be freed here while it is still in use", name), fmt.Sprintf("Set '%s' to NULL after this line, or free it after its last use", name))
		case w.fault == null && nullAssignment.MatchString(t.tree.File(place.File).Code(place.Line)):
			t.suspect(next, 0.7, fmt.Sprintf("'%s' is set to null", name), fmt.Sprintf("Test '%s' for null where it is used", name))
		default:
			t.suspect(next, 0.3, fmt.Sprintf("'%s' may get its bad value here", name), "Check the value that is stored")
		}
	}
}
