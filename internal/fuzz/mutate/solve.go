package mutate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
	"strconv"

	"github.com/memward/memward/internal/fuzz/execute"
)

// Trace is an input with the comparisons that it led to.
type Trace struct {
	Input       []byte
	Comparisons []execute.Comparison
}

// Solver finds an operand of a comparison in the input, and puts the other operand in its place. It remembers which
// comparisons it has tried and which have held, so that effort goes to those that are new. It is for one goroutine.
type Solver struct {
	Rand       *Rand
	Dictionary *Dictionary
	// effort counts, for a site and the value that it wants, the tries. A comparison that has held starts high.
	effort map[uint64]uint16
	seed   maphash.Seed
}

// goal is a comparison turned one way: have is in the input, perhaps, and want should be.
type goal struct {
	key        uint64
	have, want []byte
	// twin is have in the coloured input, or nil.
	twin     []byte
	isNumber bool
	effort   int
}

const heldEffort = 24

// Solve gives up to most edits of the original, the most promising first, and the places that were seen to be compared.
// Coloured is an input of the same length and path with as many bytes changed as can be, or the original again:
// where an operand really comes from the input, it is at the same place in both.
func (s *Solver) Solve(original, coloured Trace, most int) (edits []Edit, compared []int32) {
	if s.effort == nil || len(s.effort) > 1<<20 {
		s.effort, s.seed = map[uint64]uint16{}, maphash.MakeSeed()
	}
	goals, tried := s.goals(original, coloured), map[uint64]bool{}
	for i := range goals {
		goals[i].effort = int(s.effort[goals[i].key]) * (8 + s.Rand.Below(8))
	}
	slices.SortStableFunc(goals, func(a, b goal) int { return cmp.Compare(a.effort, b.effort) })
	// Searching costs a pass over the input for each goal.
	for _, g := range goals[:min(len(goals), 1+(64<<20)/(len(original.Input)+1))] {
		if len(edits) >= most {
			break
		}
		// The more often a goal was tried, the less often it is again.
		if !s.Rand.OneIn(1 + int(s.effort[g.key])/4) {
			continue
		}
		found, before := s.editsFor(g, original.Input, coloured.Input), len(edits)
		for _, edit := range found {
			if key := maphash.Bytes(s.seed, edit.With) + uint64(edit.At)<<8 + uint64(edit.Length); !tried[key] {
				tried[key], edits = true, append(edits, edit)
				if g.twin != nil && !bytes.Equal(g.twin, g.have) || len(found) <= 3 {
					compared = append(compared, int32(edit.At))
				}
			}
		}
		if len(edits) > before {
			s.effort[g.key] = min(s.effort[g.key]+1, 1<<12)
		}
	}
	slices.Sort(compared)
	return edits, slices.Compact(compared)
}

func (s *Solver) goals(original, coloured Trace) (goals []goal) {
	type visit struct {
		site uint32
		kind execute.ComparisonKind
	}
	twins, cases := map[visit][]*execute.Comparison{}, map[uint32][][]byte{}
	for i := range coloured.Comparisons {
		c := &coloured.Comparisons[i]
		twins[visit{c.Site, c.Kind}] = append(twins[visit{c.Site, c.Kind}], c)
	}
	visits := map[visit]int{}
	for _, c := range original.Comparisons {
		visits[visit{c.Site, c.Kind}]++
	}
	for i := range original.Comparisons {
		c := &original.Comparisons[i]
		// Colouring can merge or part a site's records, and then they do not pair up.
		var twinLeft, twinRight []byte
		at := visit{c.Site, c.Kind}
		if rest := twins[at]; len(rest) == visits[at] {
			twinLeft, twinRight = operands(rest[0])
			twins[at] = rest[1:]
		}
		visits[at]--
		left, right := operands(c)
		add := func(have, want, twin []byte) {
			g := goal{key: maphash.Bytes(s.seed, want) + uint64(c.Site), have: have, want: want, twin: twin, isNumber: c.Kind != execute.Memory}
			// Between variables, such as a counter and its bound, what is wanted keeps changing.
			if c.Kind == execute.Variables && readNumber(want, false)+1<<16 < 1<<17 {
				g.key = uint64(c.Site)
			}
			if bytes.Equal(have, want) {
				s.effort[g.key] = max(s.effort[g.key], heldEffort)
			} else if len(want) > 0 {
				goals = append(goals, g)
			}
		}
		switch c.Kind {
		case execute.SwitchCase:
			cases[c.Site] = append(cases[c.Site], right)
		case execute.SwitchValue:
			for _, want := range cases[c.Site] {
				add(left, want, twinLeft)
			}
		case execute.Constant:
			add(left, right, twinLeft)
		default:
			add(left, right, twinLeft)
			add(right, left, twinRight)
		}
	}
	return goals
}

// operands takes memory of unknown length, and short memory, to be strings.
func operands(c *execute.Comparison) (left, right []byte) {
	size := min(int(c.Size), len(c.Left))
	if c.Kind != execute.Memory {
		return c.Left[:min(size, 8)], c.Right[:min(size, 8)]
	}
	if size > 0 {
		return c.Left[:size], c.Right[:size]
	}
	left, _, _ = bytes.Cut(c.Left[:], []byte{0})
	right, _, _ = bytes.Cut(c.Right[:], []byte{0})
	return left, right
}

func (s *Solver) editsFor(g goal, input, coloured []byte) (edits []Edit) {
	// Few places are tried of a goal that is no longer new.
	mostPlaces := max(2, 16>>(s.effort[g.key]/2))
	replace := func(have, twin []byte, wants ...[]byte) (found bool) {
		for _, at := range s.places(input, coloured, have, twin, mostPlaces) {
			for _, want := range wants {
				edits = append(edits, Edit{at, len(have), want})
			}
			found = true
		}
		return found
	}
	if g.isNumber {
		solveNumber(g, replace)
		return edits
	}
	// The operand may run on past the input's end, or past the word that the program cut out of it.
	for n := len(g.have); n > 0; n = min(n-1, max(len(g.want), n/2)) {
		var twin []byte
		if len(g.twin) >= n {
			twin = g.twin[:n]
		}
		if n < min(2, len(g.have)) || !replace(g.have[:n], twin, g.want) {
			continue
		}
		for _, e := range edits {
			// In place of as many bytes, which keeps the layout, and as a string with its end.
			for _, with := range [][]byte{g.want, append(slices.Clip(g.want), 0)} {
				edits = append(edits, Edit{e.At, min(len(with), len(input)-e.At), with})
			}
		}
		if len(g.want) > 1 && !bytes.Contains(input, g.want) {
			s.Dictionary.learn(g.want)
		}
		break
	}
	// One byte is everywhere, unless it is the last before the zeros that follow the input.
	if last := bytes.TrimRight(g.have, "\x00"); len(last) == 1 && len(g.have) > 1 && bytes.HasSuffix(input, last) {
		edits = append(edits, Edit{len(input) - 1, 1, g.want})
	}
	if len(g.have) == 0 || len(edits) == 0 && s.effort[g.key] == 0 && IsText(g.want) && !bytes.Contains(input, g.want) {
		edits = append(edits, Edit{len(input), 0, g.want})
	}
	return edits
}

// solveNumber looks for a number in each width that holds it and each order, and in decimal. It also tries the
// wanted one's neighbours, for comparisons of size.
func solveNumber(g goal, replace func(have, twin []byte, wants ...[]byte) bool) {
	have, want := signed(g.have), signed(g.want)
	encode := func(n int64, width int, bigEndian bool) []byte {
		field := make([]byte, width)
		writeNumber(field, uint64(n), bigEndian)
		return field
	}
	found := false
	for width := len(g.have); width > 0 && fits(have, width) && fits(want, width) && !found; width /= 2 {
		for _, bigEndian := range []bool{false, true}[:min(2, width)] {
			var twin []byte
			if g.twin != nil {
				twin = encode(signed(g.twin), width, bigEndian)
			}
			wants := [][]byte{encode(want, width, bigEndian), encode(want+1, width, bigEndian), encode(want-1, width, bigEndian)}
			// Small numbers are everywhere, so finding one says little about its width.
			found = replace(encode(have, width, bigEndian), twin, wants...) && !fits(have, 1) || found
		}
	}
	if decimal := func(n int64) []byte { return strconv.AppendInt(nil, n, 10) }; !found && len(g.have) > 1 {
		replace(decimal(have), nil, decimal(want), decimal(want+1))
	}
}

func signed(field []byte) int64 {
	var word [8]byte
	unused := 64 - 8*copy(word[:], field)
	return int64(binary.LittleEndian.Uint64(word[:])<<unused) >> unused
}

// fits reports whether a number may have been read from so many bytes, with or without a sign.
func fits(n int64, width int) bool {
	if n < 0 {
		return bits.Len64(uint64(^n)) < 8*width
	}
	return bits.Len64(uint64(n)) <= 8*width
}

// places samples where have is in the input, with its twin at the same place of the coloured one.
func (s *Solver) places(input, coloured, have, twin []byte, most int) (places []int) {
	for at, count := 0, 0; count < 4096; at++ {
		next := bytes.Index(input[min(at, len(input)):], have)
		if next < 0 {
			break
		}
		if at += next; twin != nil && !bytes.HasPrefix(coloured[at:], twin) {
			continue
		}
		if count++; len(places) < most {
			places = append(places, at)
		} else if slot := s.Rand.Below(count); slot < most {
			places[slot] = at
		}
	}
	return places
}

// Colour changes each byte to another of its class, which a parser of text is likely to treat alike.
func Colour(r *Rand, data []byte, isText bool) {
	for i, b := range data {
		switch {
		case !isText:
			data[i] ^= byte(1 + r.Below(255))
		case isDigit(b):
			data[i] = '0' + (b-'0'+byte(1+r.Below(9)))%10
		case isLetter(b) && b != '_':
			data[i] = b&0x60 | (1 + (b&0x1f-1+byte(1+r.Below(25)))%26)
		}
	}
}

// Combine makes edits that each do several of the given ones. A compiler merges a && b into one branch, so that solving
// either alone reaches nothing new.
func Combine(r *Rand, input []byte, edits []Edit) (combined []Edit) {
	const mostBytes = 1 << 20
	fitting := slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return e.Length != len(e.With) })
	for range min(len(fitting)/2, 32, mostBytes/(len(input)+1)) {
		data, changed := slices.Clone(input), make([]bool, len(input))
		// Of the edits at a place, the first is the exact one.
		start, skipped := r.Below(len(fitting))*r.Below(2), 2+r.Below(8)
		for _, e := range fitting[start:min(len(fitting), start+4<<r.Below(6))] {
			if !r.OneIn(skipped) && !slices.Contains(changed[e.At:e.At+e.Length], true) {
				for i, b := range e.With {
					data[e.At+i], changed[e.At+i] = b, true
				}
			}
		}
		combined = append(combined, Edit{0, len(input), data})
	}
	return combined
}
