package reach

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/memward/memward/internal/watch/process"
)

func TestSearchAgreesWithThePlainWay(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var blocks []Block
		var nodes []node
		for at := uint64(1 << 30); len(blocks) < 12; {
			b := Block{Address: at + random.Uint64N(2<<random.IntN(32)), Size: 1 + random.Uint64N(2<<random.IntN(20))}
			blocks, nodes, at = append(blocks, b), append(nodes, node{b.Address, b.Size}), b.Address+b.Size
		}
		var memory []byte
		base, want := blocks[random.IntN(len(blocks))].Address, slices.Clone(blocks)
		for range 10 {
			near := blocks[random.IntN(len(blocks))]
			value, place := near.Address+[]uint64{0, near.Size - 1, near.Size, near.Size / 2}[random.IntN(4)]-random.Uint64N(2), base+uint64(len(memory))
			memory = binary.LittleEndian.AppendUint64(memory, value|random.Uint64()<<48)
			want = slices.DeleteFunc(want, func(b Block) bool { return value-b.Address < b.Size && place-b.Address >= b.Size })
		}
		g := newGraph(nodes, nil)
		g.search(memory, base, wordSize)
		if lost := slices.DeleteFunc(blocks, func(b Block) bool { return !g.isLost(b) }); !slices.Equal(lost, want) {
			t.Fatalf("seed %d: %v, want %v", seed, lost, want)
		}
	}
}

func TestOnlyLostBlocksOfAProcessAreUnreferenced(t *testing.T) {
	program := filepath.Join(t.TempDir(), "holds")
	if said, err := exec.Command("gcc", "-O0", "testdata/holds.c", "-o", program).CombinedOutput(); err != nil {
		t.Fatal(string(said), err)
	}
	cmd := exec.Command(program)
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	var blocks []Block
	names := map[uint64]string{}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var name string
		var inverted uint64
		if _, err := fmt.Sscan(lines.Text(), &name, &inverted); err != nil {
			t.Fatal(err)
		}
		blocks, names[^inverted] = append(blocks, Block{Address: ^inverted, Size: 64, Site: uint64(name[0]), Born: len(blocks)}), name
	}
	unreferenced, err := Unreferenced(t.Context(), process.ID(cmd.Process.Pid), blocks, 1<<30)
	var got []string
	for _, address := range unreferenced {
		got = append(got, names[address])
	}
	if !slices.Equal(got, []string{"lost", "self", "cycle"}) || len(blocks) != 15 || err != nil {
		t.Errorf("%v of %v, %v", got, names, err)
	}

	_, _ = cmd.Process.Kill(), cmd.Wait()
	if _, err := Unreferenced(t.Context(), process.ID(cmd.Process.Pid), blocks, 1<<30); err == nil {
		t.Error("a process that has ended was searched")
	}
}

// A queue is consumed faster than it can be read, so only the pointers from before the search lead through it.
func TestPointersFromBeforeTheSearchAreFollowed(t *testing.T) {
	g := newGraph([]node{{0x100, 8}, {0x200, 8}, {0x300, 8}, {0x400, 8}, {0x500, 8}}, []pointer{{0x100, 0x200}, {0x300, 0x400}})
	for place, value := range map[uint64]uint64{0x10: 0x100, 0x100: 0, 0x300: 0x400, 0x400: 0x500} {
		g.search(binary.LittleEndian.AppendUint64(nil, value), place, wordSize)
	}
	// The last was written to a node after the walk, which therefore is not what it seemed.
	if want := []bool{true, true, false, false, true}; !slices.Equal(g.isFound, want) {
		t.Errorf("%v, want %v", g.isFound, want)
	}
}
