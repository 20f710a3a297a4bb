package main

import (
	"strings"
	"testing"
	"time"
)

func TestEditCountsFromTheDefinition(t *testing.T) {
	const source = "int f(int n);\nint g(int n) { return n < 1; }\nint f(int n) {\n  return n < 1 || n < 1;\n}\n"
	got, err := edit{"a.c", "f", 2, "n < 1", "n <= 1"}.applyTo(source)
	if want := strings.Replace(source, "|| n <", "|| n <=", 1); got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := (edit{"a.c", "f", 3, "n < 1", ""}).applyTo(source); err == nil {
		t.Error("a missing fragment was accepted")
	}
}

func TestConfirmationsAreHeardAcrossWrites(t *testing.T) {
	run := &memwardRun{}
	stderr := lineWriter{hear: run.hear}
	for _, text := range []string{"memward: built in 2s\nmemward: confirmed double-free", " at a.c:3: /crashes/id_1\n"} {
		_, _ = stderr.Write([]byte(text))
	}
	if claims := run.claims(); run.began().IsZero() || len(claims) != 1 || claims[0].path != "/crashes/id_1" {
		t.Errorf("got %v", claims)
	}
}

func TestTableCountsMissesAndSkipsUnfinishedHeats(t *testing.T) {
	s := schedule{lab{t.TempDir()}, []program{programNamed("bc")}, []string{aflName, directedName}, 2, time.Minute}
	for _, r := range []result{
		{entry: entry{"bc", aflName, 1, s.limit}, Found: map[string]float64{"bug1": 20}},
		{entry: entry{"bc", directedName, 1, s.limit}, Found: map[string]float64{"bug1": 5, "bug2": 10, "bug3": 20}},
		{entry: entry{"bc", directedName, 2, s.limit}, Found: map[string]float64{"bug4": 1}},
	} {
		if err := s.record(r); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	if err := s.tabulate(&out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"1 of 2 heats", "bc bug2 censored (0/1) 10.0 (1/1)", "afl 1/4 1/4 60.0", "memward 3/4 3/4 15.0 0.250x 0.250x on 1"} {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
