package event

// A trace is the line "memward trace 1", the header, and records. Numbers are unsigned varints, and a text is its length
// and its bytes. A record is a kind's byte and the fields that [codec.event] lists. Stacks and modules are defined by
// records of their own, and numbered from 0.
const (
	traceMark    = "memward trace "
	traceVersion = "1"

	defineModule Kind = 0x80
	defineStack  Kind = 0x81
	// forgetAll starts the numbers again, which bounds the memory of both sides.
	forgetAll Kind = 0x82
	// finish is the last record of a trace that is whole.
	finish Kind = 0x83

	mostDefinitions = 1 << 14
	longestText     = 1 << 16
	longestList     = 1 << 20
)

// codec reads or writes, so that one list of fields serves for both.
type codec struct {
	number func(*uint64)
	text   func(*string)
	list   func(*[]uint64)
	stack  func(**Stack)
}

func (c *codec) numbers(all ...*uint64) {
	for _, n := range all {
		c.number(n)
	}
}

func hasDetail(kind Kind) bool {
	return kind != Allocated && kind != Freed && kind != Ticked && kind != Ended && kind != Leaked
}

func (c *codec) event(e *Event) (isKnown bool) {
	switch e.Kind {
	case Allocated:
		c.numbers(&e.Process, &e.Address, &e.Size, &e.Weight)
		c.stack(&e.Stack)
	case Freed, Leaked:
		c.numbers(&e.Process, &e.Address)
	case Started, Curtailed:
		c.number(&e.Process)
		c.text(&e.Text)
	case Ended:
		c.number(&e.Process)
	case Ticked:
	case Measured:
		c.numbers(&e.Process, &e.Used, &e.Limit)
	case Lost:
		c.numbers(&e.Samples, &e.Frees)
	case Scanned:
		c.numbers(&e.Process, &e.Epoch)
		c.list(&e.Unreferenced)
	case Confirmed:
		c.number(&e.Site)
	default:
		return false
	}
	return true
}
