package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSaveWritesThePictureAndItsNumbers(t *testing.T) {
	c := &chart{title: "Time", x: "depth", y: "seconds", logY: true}
	c.add("ours", 1, 0.25)
	c.add("theirs", 1, 3)
	c.add("ours", 2, 0.5)
	dir := t.TempDir()
	if err := save(dir, "depth", "svg", c); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"depth.svg": ">theirs<",
		"depth.tsv": "Time\tours\tdepth\t1\tseconds\t0.25\nTime\tours\tdepth\t2\tseconds\t0.5\nTime\ttheirs",
	} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q: %v", name, want, err)
		}
	}
}
