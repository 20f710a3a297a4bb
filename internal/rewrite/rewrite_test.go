package rewrite

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/internal/rewrite/cfg"
	"github.com/memward/memward/internal/rewrite/elfimage"
	"github.com/memward/memward/internal/rewrite/probe"
	"github.com/memward/memward/internal/rewrite/x86"
)

const source = `
extern "C" {
int step(int);
[[gnu::cold]] void complain(int);
[[gnu::noinline]] static void die(int n) { complain(n); __builtin_abort(); }
int pick(int n) {
	switch (n) {
	case 0: return step(7) + 1;
	case 1: return step(n) * 3;
	case 2: return step(9) - n;
	case 3: die(n);
	case 4: complain(n); return 4;
	case 5: return step(5);
	}
	return 0;
}
int guard(int n) { try { return step(n); } catch (int thrown) { return thrown; } catch (...) { return -1; } }
}`

func compile(t testing.TB, flags ...string) []byte {
	out := filepath.Join(t.TempDir(), "sample")
	cmd := exec.Command("g++", append(flags, "-O2", "-w", "-Wl,-z,noseparate-code,--unresolved-symbols=ignore-all", "-o", out, "-x", "c++", "-")...)
	cmd.Stdin = strings.NewReader(source)
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	content, err := os.ReadFile(out)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func analyse(t *testing.T, content []byte) (*Plan, error) {
	file, err := elfimage.Parse("sample", content)
	if err != nil {
		return nil, err
	}
	return Analyse(t.Context(), file)
}

func TestGraphs(t *testing.T) {
	plan, err := analyse(t, compile(t, "-shared", "-fPIC", "-s"))
	if err != nil {
		t.Fatal(err)
	}
	named := func(name string) *cfg.Function {
		return plan.Parts[slices.IndexFunc(plan.Parts, func(p *cfg.Part) bool { return p.Name == name })].Function()
	}
	count := func(f *cfg.Function, is func(b cfg.Block) bool) int {
		return len(slices.DeleteFunc(slices.Clone(f.Blocks), func(b cfg.Block) bool { return !is(b) }))
	}
	pick, guard := named("pick"), named("guard")
	if len(pick.Parts) != 2 || !pick.Parts[0].IsCold {
		t.Errorf("pick has %d parts, and should have a cold one", len(pick.Parts))
	}
	for what, got := range map[string]int{
		"jump with six cases":        count(pick, func(b cfg.Block) bool { return len(b.Successors) == 6 && !b.Leaves }),
		"tail call":                  count(pick, func(b cfg.Block) bool { return b.Last().Flow == x86.Jump && b.Leaves }),
		"call that never returns":    count(pick, func(b cfg.Block) bool { return b.Last().Flow == x86.Call && !b.FallsThrough }),
		"landing pad":                count(guard, func(b cfg.Block) bool { return b.IsPad }),
		"call with an edge to a pad": count(guard, func(b cfg.Block) bool { return b.Last().Flow == x86.Call && len(b.Successors) == 2 }),
	} {
		if got != 1 {
			t.Errorf("%s: found %d", what, got)
		}
	}
}

func TestPatchIsRepeatableAndLeadsBack(t *testing.T) {
	original, err := os.ReadFile("/usr/bin/make")
	if err != nil {
		t.Fatal(err)
	}
	var results [2]*Patched
	for i := range results {
		plan, err := analyse(t, original)
		if err == nil {
			results[i], err = plan.Patch(Options{Policy: probe.Any})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	p := results[0]
	if !bytes.Equal(p.Content, results[1].Content) {
		t.Error("two runs gave different files")
	}
	for _, f := range p.plan.Functions {
		for _, b := range f.Blocks {
			if last := b.Last(); last.Flow == x86.Call && p.Original(p.resolve(last.Address)) != last.Address {
				t.Fatalf("the copy of the call at %#x leads back to %#x", last.Address, p.Original(p.resolve(last.Address)))
			}
		}
	}
}

// patchAnything may refuse, but must not panic.
func patchAnything(t *testing.T, content []byte) {
	plan, err := analyse(t, content)
	if err != nil {
		return
	}
	for _, counts := range []bool{false, true} {
		if patched, err := plan.Patch(Options{Policy: probe.Any, Counts: counts}); err == nil && !slices.IsSorted(patched.Probes) {
			t.Errorf("the probes are out of order: %x", patched.Probes)
		}
	}
}

func samples(t testing.TB) [][]byte {
	return [][]byte{compile(t, "-shared", "-fPIC"), compile(t, "-fno-pie", "-no-pie", "-s")}
}

func TestDamagedFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, sample := range samples(t) {
		for range 1500 {
			damaged := slices.Clone(sample)
			for range 1 + random.IntN(6) {
				damaged[random.IntN(len(damaged))] = byte(random.Uint32()) >> random.IntN(8)
			}
			patchAnything(t, damaged)
		}
	}
}

// FuzzPatch reaches the readers of ELF, of frames and of exception tables.
func FuzzPatch(f *testing.F) {
	for _, sample := range samples(f) {
		f.Add(sample)
	}
	f.Fuzz(patchAnything)
}
