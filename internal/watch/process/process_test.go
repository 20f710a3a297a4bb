package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

const (
	stat  = "7 (a) b) S 1 7 7 0 -1 4194304 80 0 0 0 150 50 0 0 20 0 1 0 4242 5000 3 18446744073709551615 100 200 300 0 0\n"
	smaps = `00400000-00401000 r-xp 00002000 fe:01 77                         /opt/my server (deleted)
Rss:                   0 kB
VmFlags: rd ex mr 
7f0000000000-7f0000002000 rw-s 00000000 00:00 0 
Rss:                   0 kB
Swap:                  4 kB
VmFlags: rd wr io 
`
)

func TestNameWithParentheses(t *testing.T) {
	want := State{Name: "a) b", Image: Image{4242, [3]string{"100", "200", "300"}}, CPU: 2, Resident: 3 * uint64(os.Getpagesize())}
	if got, err := parseState(stat); got != want || err != nil {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestMappings(t *testing.T) {
	want := []Mapping{
		{Start: 0x400000, End: 0x401000, Offset: 0x2000, Permissions: "r-xp", File: FileID{"fe:01", 77}, Path: "/opt/my server"},
		{Start: 0x7f0000000000, End: 0x7f0000002000, Permissions: "rw-s", File: FileID{"00:00", 0}, IsUsed: true, IsDevice: true},
	}
	if got := parseMappings(smaps); !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
}

func TestChildIsListed(t *testing.T) {
	child := exec.Command("sleep", "60")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = child.Process.Kill(), child.Wait() }()
	if children := Self().Children(); !slices.Contains(children, ID(child.Process.Pid)) {
		t.Errorf("%d is not in %v", child.Process.Pid, children)
	}
}

func TestLimitLeavesOutThePageCache(t *testing.T) {
	for _, c := range []struct {
		file, limit, stat string
		want              Memory
	}{
		{"memory.max", "1000\n", "anon 300\nfile 600\nshmem 20\n", Memory{320, 1000}},
		{"memory.max", "max\n", "anon 300\n", Memory{}},
		{"memory.limit_in_bytes", "1000\n", "rss 1\ntotal_cache 600\ntotal_rss 300\ntotal_shmem 20\n", Memory{320, 1000}},
		{"memory.limit_in_bytes", "9223372036854771712\n", "total_rss 300\n", Memory{}},
	} {
		dir := t.TempDir()
		if os.WriteFile(filepath.Join(dir, c.file), []byte(c.limit), 0o600) != nil || os.WriteFile(filepath.Join(dir, "memory.stat"), []byte(c.stat), 0o600) != nil {
			t.Fatal("cannot write to", dir)
		}
		if got := cgroupMemory(dir); got != c.want {
			t.Errorf("%s %q: %+v", c.file, c.limit, got)
		}
	}
}

func FuzzProc(f *testing.F) {
	f.Add(stat)
	f.Add(smaps)
	f.Fuzz(func(t *testing.T, text string) {
		if state, err := parseState(text); err == nil && len(state.Name) >= len(text) {
			t.Errorf("name %q", state.Name)
		}
		for _, m := range parseMappings(text) {
			if m.Start >= m.End || len(m.Permissions) != 4 {
				t.Errorf("%+v", m)
			}
		}
	})
}
