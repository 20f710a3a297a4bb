package crash

import (
	"cmp"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
)

const (
	// deepestStack is ASan's own limit.
	deepestStack = 256
	mostOthers   = 16
	zeroPage     = 4096
)

// draft is a report that is being read.
type draft struct {
	Report
	format *format
	origin origin
	// earlier is the report that ended just before it, if any.
	earlier *Report
	// heardAt is the last line that meant something, and headedAt that of the last heading.
	heardAt, headedAt int

	// open receives the frames that come next. It is nil between stacks.
	open *Stack
	// isTitled says that a line has announced those frames, and hasTrace that any have been listed.
	isTitled, hasTrace bool
	// previous is the last frame that was listed. before is the line above, if that was a frame or meant nothing.
	previous     frame
	before       string
	isAfterFrame bool
	// guesses are the frames that the kernel marks with a question mark.
	guesses Stack

	// overtaken are the reports of other CPUs, whose lines are mixed with this one's.
	overtaken []*draft
	// isVoid says that it is no error after all, and isInUserMode that the kernel has gone on to a program's registers.
	isVoid, isInUserMode, hasPC, isContinued bool
}

// collect sends the next frames to a stack or, if that has been read already, to one of the others.
func (d *draft) collect(stack *Stack) {
	if d.open, d.previous, d.isTitled = stack, (frame{}), true; len(*stack) > 0 {
		d.collectOther()
	}
}

func (d *draft) collectOther() {
	if d.open, d.previous = nil, (frame{}); len(d.Others) < mostOthers {
		d.Others = append(d.Others, nil)
		d.open = &d.Others[len(d.Others)-1]
	}
}

// addLine reports whether a line that is no frame has meant something.
func (d *draft) addLine(text string, number int) bool {
	before, wasFrame := d.before, d.isAfterFrame
	d.before, d.isAfterFrame = "", false
	// The program's own output may come between frames, so only a blank line or a title ends a stack.
	if text == "" && d.previous.isListed && !d.previous.isNumbered || text == "<empty stack>" || strings.HasSuffix(text, " here:") {
		d.open, d.isTitled = nil, false
	}
	switch {
	case text == "":
		return true
	case applyFirst(d.format.details, d, text):
	case wasFrame && d.rejoin(before, text):
	case !wasFrame && before != "" && applyFirst(d.format.details, d, before+" "+text):
	case number == d.headedAt+1 && d.rewrapHeading(text):
		d.headedAt++
	default:
		d.before = text
		return false
	}
	d.heardAt = number
	return true
}

// rejoin reads a frame again with the line that it was wrapped onto.
func (d *draft) rejoin(start, rest string) bool {
	whole, isWrapped := unwrap(start, rest)
	const mostLines = 24
	if d.previous.wraps++; !isWrapped || d.previous.wraps > mostLines || d.open == nil || len(*d.open) == 0 {
		return false
	}
	f, isFrame := readFrame(whole, true)
	if isFrame {
		(*d.open)[len(*d.open)-1], d.before, d.isAfterFrame = f.Location, whole, true
	}
	return isFrame
}

func (d *draft) rewrapHeading(rest string) bool {
	const shortestWrapped = 40
	isMidSentence := (strings.ContainsAny(rest[:1], "abcdefghijklmnopqrstuvwxyz0123456789'(") || strings.Count(rest, " ") == 1 && isName(strings.ReplaceAll(rest, " ", "")) && !strings.Contains(rest, ":")) &&
		!strings.Contains(rest, ": note: ") && !strings.HasSuffix(d.Heading, ".")
	if d.hasTrace || len(d.Heading) < shortestWrapped || len(d.Heading) > longestLine || !isMidSentence || d.headedAt-d.Line > 2 || d.isContinued || d.format.role&bare != 0 {
		return false
	}
	match := d.format.start.pattern.FindStringSubmatch(d.Heading + " " + rest)
	if match != nil {
		d.Heading, d.Stack = d.Heading+" "+rest, nil
		d.format.start.apply(d, match)
	}
	return match != nil
}

// isNewTrace reports whether a frame starts a second stack with no title.
func (d *draft) isNewTrace(f frame) bool {
	return d.open == nil && d.hasTrace && !f.isNumbered || f.isFirst && d.previous.isListed && d.open == &d.Stack && len(d.Stack) > 1
}

// isForeign reports whether a frame is of a program and the report of the kernel, or the other way round.
func (d *draft) isForeign(f frame) bool {
	return d.hasTrace && f.isCertain && len(d.Stack) > 0 && f.isKernel() != isKernel(d.Stack[0])
}

func (d *draft) addFrame(f frame, number int) {
	d.heardAt, d.before, d.isAfterFrame = number, "", false
	switch {
	case f.isGuess:
		if d.open == &d.Stack && len(d.guesses) < deepestStack {
			d.guesses = append(d.guesses, f.Location)
		}
		d.hasTrace = d.hasTrace || d.open == &d.Stack
		return
	// A heading may give a place, and gdb shows the innermost frame as the program stops. The trace has them again.
	case d.open == &d.Stack && len(d.Stack) == 1 && !isKernel(d.Stack[0]) && (!d.previous.isListed || f.isFirst && d.Stack[0].Function == f.Function):
		d.Stack = nil
	case f.isFirst && d.previous.isListed, d.open == nil:
		d.collectOther()
	// It also shows any frame that the user goes to.
	case f.isNumbered && d.previous.isNumbered && f.number < d.previous.number:
		return
	}
	if d.previous = f; d.open != nil && len(*d.open) < deepestStack {
		d.hasTrace, d.before, d.isAfterFrame = true, f.text, true
		*d.open = append(*d.open, f.Location)
	}
}

// takesIn reports whether a heading tells more of this report's failure.
func (d *draft) takesIn(next *format, number int) bool {
	isNear := number-d.headedAt <= longestPreface || number-d.heardAt <= 2
	// decode_stacktrace.sh repeats a heading for each inlined call.
	return !d.hasTrace && isNear && (next == d.format && strings.HasSuffix(d.Heading, "[inline]") || next.role&sequel != 0 && (next != d.format || number == d.headedAt+1) || d.format.role&preface != 0 && next.role&preface == 0)
}

// continueAs keeps the first heading's account of the error, which is the most telling.
func (d *draft) continueAs(next *format, match []string, number int) {
	kind, what := d.Kind, d.What
	d.format, d.heardAt, d.headedAt, d.isContinued = next, number, number, d.isContinued || d.format.role&echo == 0
	next.start.apply(d, match)
	d.Kind, d.What = kind, what
}

// overtake takes along a report of the kernel that was interrupted before its stack. That may yet get its RIP.
func (d *draft) overtake(earlier *draft) {
	if earlier.hasTrace || earlier.format.tool != kernelTool || d.format.tool != kernelTool || d.Line-earlier.heardAt > 2 || len(earlier.overtaken) >= mostOthers {
		return
	}
	stopped := *earlier
	d.overtaken, earlier.overtaken, stopped.overtaken, earlier.isVoid = slices.Concat(earlier.overtaken, []*draft{&stopped}), nil, nil, true
}

// faultAt gives a wild access a better kind, where its address tells.
func (d *draft) faultAt(address uint64) {
	if d.Address = &address; d.Kind != finding.WildAccess {
		return
	}
	const freedSlab, freshSlab, listPoison = 0x6b6b6b, 0x5a5a5a, 0xdead0000
	switch upper := address >> 40; {
	case address < zeroPage:
		d.Kind, d.What = finding.NullDeref, "{access} through a null pointer"
	case upper == freedSlab || address>>8 == freedSlab:
		d.Kind, d.What = finding.UseAfterFree, "{access} through a pointer that was read from memory which is freed, or was never set"
	case upper == freshSlab || address>>8 == freshSlab:
		d.Kind, d.What = finding.UninitializedRead, "{access} through a pointer that was never set"
	case address>>32 == listPoison:
		d.Kind, d.What = finding.UseAfterFree, "{access} through a link of a list entry that was deleted"
	}
}

func (d *draft) setRegister(name, value string) {
	const mostRegisters = 64
	name = strings.ToLower(strings.Replace(name, "R0", "r", 1))
	if !d.isInUserMode && len(d.Registers) < mostRegisters && !slices.ContainsFunc(d.Registers, func(r finding.Value) bool { return r.Name == name }) {
		d.Registers = append(d.Registers, finding.Value{Name: name, Value: "0x" + cmp.Or(strings.TrimLeft(strings.TrimPrefix(value, "0x"), "0"), "0")})
	}
}

// conclude settles which frames are the stack.
func (d *draft) conclude() {
	d.Others = slices.DeleteFunc(d.Others, func(s Stack) bool { return len(s) == 0 })
	if !slices.ContainsFunc(d.Stack, func(l finding.Location) bool { return !isMachinery(l) }) && len(d.guesses) > 0 {
		d.Stack = append(d.Stack, d.guesses...)
	}
	if at := d.failedThread(); at >= 0 {
		d.Stack = d.Others[at]
		d.Others = slices.Delete(d.Others, at, at+1)
	}
	if at := slices.IndexFunc(d.Stack, func(l finding.Location) bool { return l.Function == signalFrame }); at >= 0 && at+1 < len(d.Stack) {
		d.Stack = d.Stack[at+1:]
	}
	if len(d.Stack) > 0 && isKernel(d.Stack[0]) {
		d.Stack = d.Stack.fromKernelsError(d.Kind)
	}
	if d.Kind == finding.RuntimeError && slices.ContainsFunc(d.Stack, func(l finding.Location) bool { return strings.HasSuffix(l.Function, "__assert_fail") }) && d.Tool == debuggerTool {
		d.Kind, d.What = finding.AssertionFailure, "an assertion fails"
	}
	if len(d.overtaken) > 0 {
		d.Note = "another CPU's report is mixed with this one, so only the first frame is certain"
	}
}

// failedThread gives the other stack that is the whole of this one, or that has failed. It is -1 if the stack is as it should be.
func (d *draft) failedThread() int {
	if len(d.Stack) > 1 || len(d.Others) == 0 || d.Tool != debuggerTool && len(d.Stack) > 0 || len(d.Allocated)+len(d.Freed) > 0 {
		return -1
	}
	for _, has := range []func(s Stack) bool{
		func(s Stack) bool { return len(d.Stack) > 0 && s[0].Function == d.Stack[0].Function },
		func(s Stack) bool {
			return slices.ContainsFunc(s, func(l finding.Location) bool {
				return l.Function == signalFrame || strings.HasSuffix(l.Function, "abort")
			})
		},
	} {
		if at := slices.IndexFunc(d.Others, has); at >= 0 {
			return at
		}
	}
	return 0
}

// repeats reports whether it shows the same failure as the report before.
func (d *draft) repeats() bool {
	has := func(s Stack, function string) bool {
		return slices.ContainsFunc(s, func(l finding.Location) bool { return l.Function == function })
	}
	switch earlier := d.earlier; {
	case earlier == nil || d.isContinued || earlier.Kind == finding.Leak:
		return false
	case len(d.Stack) == 0:
		return true
	case d.format.role&bare != 0:
		return has(earlier.Stack, d.Stack[0].Function) && len(d.Stack) == 1
	case d.Tool == kernelTool:
		return earlier.IsKernel()
	// Two runs under gdb are two reports.
	case d.Tool == debuggerTool && (earlier.Tool == debuggerTool || earlier.Tool == abortTool):
		return false
	default:
		return len(earlier.Stack) > 0 && has(d.Stack, earlier.Stack.user()[0].Function)
	}
}
