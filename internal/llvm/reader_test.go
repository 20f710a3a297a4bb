package llvm

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const goodFile = "testdata/instructions.ll"

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %q does not mention %q", err, part)
		}
	}
}

func TestBadFilesSayWhatToDo(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		bitcode := readFile(t, r.compile(t, "testdata/unit.c", "-g"))
		for name, content := range map[string][]byte{
			"empty.bc":     nil,
			"truncated.bc": bitcode[:len(bitcode)/8*4],
			"source.ll":    []byte("int main(void) { return 0; }"),
			// LLVM verifies a module that has debug information, and aborts if it is wrong.
			"fatal.ll": []byte(`define void @f() { br label %b b: %x = phi i8 [0, %b] ret void }
				!llvm.module.flags = !{!0} !0 = !{i32 2, !"Debug Info Version", i32 3}`),
		} {
			_, err := r.Read(t.Context(), writeFile(t, name, content))
			expectError(t, err, name, "Compile it again")
			r.read(t, goodFile)
		}
	})
}

func TestTooNewBitcode(t *testing.T) {
	_, err := newRelease(t, 16).Read(t.Context(), newRelease(t, 22).compile(t, "testdata/unit.c", "-g"))
	expectError(t, err, "newer than LLVM 16", "clang 16")
}

func TestMissingFileOrLibrary(t *testing.T) {
	_, err := newRelease(t, 19).Read(t.Context(), "absent.bc")
	expectError(t, err, "absent.bc", "no such file")
	for _, library := range []string{"libLLVM-absent.so", "libm.so.6"} {
		reader := NewReader(library)
		_, err = reader.Read(t.Context(), goodFile)
		expectError(t, err, library, "memward doctor")
		reader.Close()
	}
}

func TestDamageCostsOneFile(t *testing.T) {
	r := newRelease(t, 19)
	path := r.compile(t, "testdata/unit.c", "-g", "-fdebug-compilation-dir=.")
	bitcode, random, failures := readFile(t, path), rand.New(rand.NewPCG(1, 2)), 0
	for range 30 {
		damaged := bytes.Clone(bitcode)
		damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
		if _, err := r.Read(t.Context(), writeFile(t, "damaged.bc", damaged)); err != nil {
			expectError(t, err, "damaged.bc", "Compile it again")
			failures++
		}
		r.read(t, path)
	}
	if failures == 0 {
		t.Error("no damage was noticed")
	}
}

func TestChildIsKeptAndReplaced(t *testing.T) {
	r := newRelease(t, 19)
	readWith := func() int {
		r.read(t, goodFile)
		c := <-r.ready
		r.ready <- c
		return c.process.Process.Pid
	}
	first := readWith()
	if readWith() != first {
		t.Error("a second file started a second child")
	}
	if err := syscall.Kill(first, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	second := readWith()
	r.Close()
	if second == first || syscall.Kill(second, 0) == nil {
		t.Errorf("children %d and %d: the second should be new, and gone after Close", first, second)
	}
	_, err := r.Read(t.Context(), goodFile)
	expectError(t, err, "closed")
}

func TestConcurrentReads(t *testing.T) {
	r := newRelease(t, 19)
	var readers sync.WaitGroup
	for _, name := range strings.Fields("a b c d e f g h") {
		path := writeFile(t, "unit.ll", []byte("declare void @"+name+"()"))
		readers.Go(func() {
			if m, err := r.Read(t.Context(), path); err != nil || m.Functions[0].Name != name {
				t.Errorf("reading %s gave %v, %v", name, m, err)
			}
		})
	}
	readers.Wait()
}

func TestCancellationEndsAStuckRead(t *testing.T) {
	r := newRelease(t, 19)
	endless := filepath.Join(t.TempDir(), "pipe.bc")
	if err := syscall.Mkfifo(endless, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := r.Read(ctx, endless); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	r.read(t, goodFile)
}

func FuzzReceive(f *testing.F) {
	f.Add([]byte("p\x03\x00\x00\x00abc"))
	f.Add([]byte("m\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		kind, body, err := receive(bytes.NewReader(data))
		if err != nil {
			return
		}
		var again bytes.Buffer
		if err := send(&again, kind, body); err != nil || !bytes.HasPrefix(data, again.Bytes()) {
			t.Errorf("%q was read as %q", data, again.Bytes())
		}
	})
}
