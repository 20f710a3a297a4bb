package crash

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/memward/memward/internal/finding"
)

const nullCall = "call through a null pointer"

func addressSanitizer() format {
	errors, address := addressErrors(), regexp.MustCompile(`on (unknown )?(?:address )?(0x[0-9a-f]+)`)
	return format{
		tool: "asan", keys: []string{"Sanitizer:", "memward:"},
		// LSan on its own words signals and impossible allocations as ASan does. So do the others, and the fuzzer's runtime.
		start: on(`(?:ERROR:? ?(?:(?:HWAddress|Address|Leak|Memory|Thread|UndefinedBehavior)Sanitizer|memward): (.+)|^AddressSanitizer: ([\w-]+ on .*))`, func(d *draft, m []string) {
			heading := m[1] + m[2]
			d.Kind, d.What = finding.RuntimeError, strings.TrimSuffix(heading, ":")
			applyFirst(errors, d, heading)
			if at := address.FindStringSubmatch(heading); at != nil && d.Kind != finding.RuntimeError {
				// With no address, as after a general protection fault, it prints 0.
				if d.Address = new(hexadecimal(at[2])); at[1] != "" {
					d.faultAt(*d.Address)
				}
			}
		}),
		end: regexp.MustCompile(`SUMMARY: |^ABORTING`),
		details: []rule{
			on(`(READ|WRITE) of size (\d+) at`, func(d *draft, m []string) { d.Access, d.Size = strings.ToLower(m[1]), number(m[2]) }),
			on(`The signal is caused by a (READ|WRITE)`, func(d *draft, m []string) {
				// Fetching an instruction from address 0 counts as a read.
				if d.What != nullCall {
					d.Access = strings.ToLower(m[1])
				}
			}),
			on(`Hint: pc points to the zero page`, func(d *draft, _ []string) { d.Kind, d.What = finding.NullDeref, nullCall }),
			on(`Hint: address points to the zero page`, func(d *draft, _ []string) {
				if d.Kind == finding.WildAccess {
					d.Kind, d.What = finding.NullDeref, "{access} through a null pointer"
				}
			}),
			// The processor then tells neither the address nor the direction.
			on(`Hint: this fault was caused by a dereference of a high value address`, func(d *draft, _ []string) {
				d.Kind, d.What, d.Access, d.Address = finding.WildAccess, "{access} at an invalid address", "", nil
			}),
			on(`^r\w\w? += 0x.*`, readRegisters),
			on(`freed by thread T\d+`, func(d *draft, _ []string) { d.collect(&d.Freed) }),
			on(`allocated by thread T\d+`, func(d *draft, _ []string) { d.collect(&d.Allocated) }),
			on(`is located in stack of thread .* in frame`, func(d *draft, _ []string) { d.collect(&d.Owner) }),
			on(`is located (\d+) bytes (after|before|inside of|to the right of|to the left of) (?:(\d+)-byte region|global variable '([^']*)')`, describeObject),
			on(`\[\d+, \d+\) '(.*)'(?: \(line (\d+)\))? <== Memory access at offset \d+ (.*) this variable`, describeVariable),
		},
	}
}

func addressErrors() []rule {
	row := func(heading string, kind finding.Kind, what string) rule { return is("^(?:"+heading+")", kind, what) }
	return []rule{
		row(`heap-buffer-overflow`, finding.HeapOverflow, "{access} out of bounds{object}"),
		row(`(?:dynamic-)?stack-buffer-(?:over|under)flow`, finding.StackOverflow, "{access} out of bounds{object}"),
		row(`global-buffer-overflow`, finding.GlobalOverflow, "{access} out of bounds{object}"),
		row(`container-overflow`, finding.ContainerOverflow, "{access} past a container's size{object}"),
		row(`intra-object-overflow`, finding.WildAccess, "{access} between the fields of an object{object}"),
		row(`heap-use-after-free`, finding.UseAfterFree, "{access} in freed memory{object}"),
		row(`stack-use-after-return`, finding.UseAfterReturn, "{access} in a function that has returned{object}"),
		row(`stack-use-after-scope`, finding.UseAfterReturn, "{access} in a scope that has ended{object}"),
		row(`use-after-poison`, finding.UseAfterPoison, "{access} in poisoned memory{object}"),
		row(`attempting double-free`, finding.DoubleFree, "a block is freed a second time"),
		row(`attempting free on`, finding.InvalidFree, "an address that no allocator returned is freed{object}"),
		row(`attempting to call (\w+)`, finding.InvalidFree, "$1 is given an address that is not a live block{object}"),
		row(`alloc-dealloc-mismatch \((.*) vs (.*)\)`, finding.MismatchedFree, "a block from $1 is released by $2"),
		row(`new-delete-type-mismatch`, finding.MismatchedFree, "an object is deleted as a type of another size or alignment"),
		row(`free-size-mismatch`, finding.MismatchedFree, "a block is freed with another size or alignment than its own"),
		row(`(\w+)-param-overlap`, finding.OverlappingCopy, "the source and destination of $1 overlap"),
		row(`negative-size-param: \(size=(-?\d+)`, finding.NegativeSize, "a size of $1 is passed"),
		row(`stack-overflow`, finding.StackExhaustion, "the stack is exhausted"),
		row(`SEGV|BUS|unknown-crash`, finding.WildAccess, "{access} at an invalid address{object}"),
		row(`(FPE|ILL|ABRT|TRAP) on`, finding.RuntimeError, "the program is stopped by SIG$1"),
		row(`requested allocation size (\w+)`, finding.BadAllocation, "$1 bytes are more than can be allocated"),
		row(`(\w+) parameters overflow`, finding.BadAllocation, "the size given to $1 overflows"),
		row(`invalid (?:allocation )?alignment`, finding.BadAllocation, "an allocation asks for an invalid alignment"),
		row(`out of memory|allocator is out of memory|specified RSS limit|allocator exceeded`, finding.BadAllocation, "an allocation exceeds the memory available"),
		row(`initialization-order-fiasco`, finding.UninitializedRead, "{access} in a global that is not yet constructed{object}"),
		row(`odr-violation`, finding.RuntimeError, "a global variable is defined twice"),
		row(`invalid-pointer-pair`, finding.RuntimeError, "pointers into different objects are compared or subtracted"),
	}
}

// describeObject keeps the first object named: an overlap, or an access between globals, names two.
func describeObject(d *draft, m []string) {
	if d.Object != "" {
		return
	}
	side := cmp.Or(map[string]string{"inside of": "into", "inside": "into", "to the right of": "after", "to the left of": "before"}[m[2]], m[2])
	object := "'" + m[4] + "'"
	if m[3] != "" {
		object = "a block of " + byteCount(number(m[3]))
	}
	if d.ObjectSize, d.ObjectOffset = number(m[3]), number(m[1]); side == "after" {
		d.ObjectOffset += d.ObjectSize
	} else if side == "before" {
		d.ObjectOffset = -d.ObjectOffset
	}
	d.Object, d.Underflow = fmt.Sprintf("%s %s %s", byteCount(number(m[1])), side, object), side == "before"
}

func describeVariable(d *draft, m []string) {
	if d.Object != "" {
		return
	}
	d.Variable, d.VariableLine = m[1], int(number(m[2]))
	side := "in"
	if d.Underflow = strings.HasSuffix(m[3], "underflows"); d.Underflow {
		side = "before"
	} else if strings.HasSuffix(m[3], "overflows") {
		side = "past the end of"
	}
	d.Object = fmt.Sprintf("%s '%s'", side, d.Variable)
}
