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
		for at := uint64(1 << 30); len(blocks) < 12; {
			b := Block{at + random.Uint64N(2<<random.IntN(32)), 1 + random.Uint64N(2<<random.IntN(20))}
			blocks, at = append(blocks, b), b.Address+b.Size
		}
		var memory []byte
		base, want := blocks[random.IntN(len(blocks))].Address, slices.Clone(blocks)
		for range 10 {
			near := blocks[random.IntN(len(blocks))]
			value, place := near.Address+[]uint64{0, near.Size - 1, near.Size, near.Size / 2}[random.IntN(4)]-random.Uint64N(2), base+uint64(len(memory))
			memory = binary.LittleEndian.AppendUint64(memory, value|random.Uint64()<<48)
			want = slices.DeleteFunc(want, func(b Block) bool { return value-b.Address < b.Size && place-b.Address >= b.Size })
		}
		wanted := newTargets(blocks)
		if wanted.search(memory, base, wordSize); !slices.Equal(wanted.rest(), want) {
			t.Fatalf("seed %d: %x, want %x", seed, wanted.rest(), want)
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
		blocks, names[^inverted] = append(blocks, Block{^inverted, 64}), name
	}
	unreferenced, err := Unreferenced(t.Context(), process.ID(cmd.Process.Pid), blocks, 1<<30)
	var got []string
	for _, address := range unreferenced {
		got = append(got, names[address])
	}
	if !slices.Equal(got, []string{"lost", "self"}) || len(blocks) != 8 || err != nil {
		t.Errorf("%v of %v, %v", got, names, err)
	}

	_, _ = cmd.Process.Kill(), cmd.Wait()
	if _, err := Unreferenced(t.Context(), process.ID(cmd.Process.Pid), blocks, 1<<30); err == nil {
		t.Error("a process that has ended was searched")
	}
}
