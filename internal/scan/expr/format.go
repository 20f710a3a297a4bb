package expr

import (
	"fmt"
	"strconv"
	"strings"
)

// Format writes e in C's notation, with name giving each symbol's text.
func Format(e *Expr, name func(symbol *Expr) string) string {
	arg := func(i int) string {
		text := Format(e.Args[i], name)
		if op := e.Args[i].Op; op == Const || op == Symbol || op == Wrap || op == Lookup || e.IsTest() && op == Sum {
			return text
		}
		return "(" + text + ")"
	}
	joined := func(separator string) string {
		parts := make([]string, len(e.Args))
		for i := range parts {
			parts[i] = arg(i)
		}
		return strings.Join(parts, separator)
	}
	switch e.Op {
	case Const:
		return strconv.FormatInt(e.K, 10)
	case Symbol:
		return name(e)
	case Sum:
		return formatSum(e, arg)
	case Wrap:
		return fmt.Sprintf("(int%d_t)%s", e.K, arg(0))
	case Ite:
		return arg(0) + " ? " + arg(1) + " : " + arg(2)
	case Lookup:
		return "table[" + arg(0) + "]"
	case Tuple:
		return "{" + joined(", ") + "}"
	case Within, Outside:
		return formatRange(e, arg(0))
	default:
		return joined([...]string{
			Mul: " * ", SDiv: " / ", UDiv: " / ", SRem: " % ", URem: " % ", Shl: " << ", LShr: " >> ", AShr: " >> ",
			And: " & ", Or: " | ", Xor: " ^ ", Below: " < ", AtLeast: " >= ", All: " && ", Any: " || ",
		}[e.Op])
	}
}

func formatSum(e *Expr, arg func(int) string) string {
	var text strings.Builder
	for i, coef := range e.Coefs {
		if coef == 1 || coef == -1 {
			text.WriteString(strings.TrimSuffix(fmt.Sprintf(" %+d", coef), "1") + arg(i))
		} else {
			fmt.Fprintf(&text, " %+d*%s", coef, arg(i))
		}
	}
	if e.K != 0 {
		fmt.Fprintf(&text, " %+d", e.K)
	}
	spaced := strings.NewReplacer(" +", " + ", " -", " - ").Replace(text.String())
	return strings.TrimPrefix(spaced[1:], "+ ")
}

func formatRange(e *Expr, value string) string {
	in := Interval{e.K, e.K2}
	if e.Op == Within {
		in = in.Meet(e.Args[0].Bounds)
	}
	switch {
	case e.Op == Outside && in.Single():
		return fmt.Sprintf("%s != %d", value, in.Lo)
	case e.Op == Outside:
		return fmt.Sprintf("%s < %d || %s > %d", value, in.Lo, value, in.Hi)
	case in.Single():
		return fmt.Sprintf("%s == %d", value, in.Lo)
	case e.K == Min:
		return fmt.Sprintf("%s <= %d", value, in.Hi)
	case e.K2 == Max:
		return fmt.Sprintf("%s >= %d", value, in.Lo)
	}
	return fmt.Sprintf("%d <= %s <= %d", in.Lo, value, in.Hi)
}

// String writes e with symbols named by origin and number.
func (e *Expr) String() string {
	return Format(e, func(s *Expr) string {
		name := [...]string{
			"param", "initial", "length", "static", "code", "local", "block", "input", "choice", "counter", "external", "havoc", "stale",
		}[s.Origin]
		if s.From(CallerHeap) {
			return name + "(" + s.Args[0].String() + ")"
		}
		return name + strconv.FormatUint(uint64(s.K)%1000, 10)
	})
}
