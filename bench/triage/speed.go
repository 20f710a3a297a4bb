package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/tool"
)

// inventedReport is the same for the same number. Its functions and files are drawn as words are, a few of them often.
func inventedReport(number int) string {
	random := rand.New(rand.NewPCG(uint64(number), 0))
	words := rand.NewZipf(random, 1.2, 8, 3000)
	var text strings.Builder
	fmt.Fprintf(&text, "==%d==ERROR: AddressSanitizer: heap-use-after-free on address 0x502000000010 at pc 0x55f679100aac bp 0x7ffeecb8a590 sp 0x7ffeecb8a588\n", number)
	for _, title := range []string{"READ of size 8 at 0x502000000010 thread T0", "freed by thread T0 here:", "previously allocated by thread T0 here:"} {
		text.WriteString(title + "\n")
		for i := range 12 {
			part := words.Uint64()
			fmt.Fprintf(&text, "    #%d 0x55f6791%05x in part%d_verb%d_noun%d /src/project/lib/part%[3]d.c:%[6]d:9\n", i, random.IntN(1<<20), part, words.Uint64()%40, words.Uint64()%200, 1+random.IntN(900))
		}
		text.WriteString("\n")
	}
	return text.String() + "SUMMARY: AddressSanitizer: heap-use-after-free\n" + strings.Repeat("  0x501ffffffd80: 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00\n", 30)
}

func write(path string, fill func(*bufio.Writer)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	fill(out)
	return errors.Join(out.Flush(), file.Close())
}

// speed times whole commands on invented reports.
func speed(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("triage speed [OPTIONS]", flag.ContinueOnError)
	reports, records, megabytes := flags.Int("reports", 10000, "so many `files` in a batch"), flags.Int("records", 100000, "so many `records` to search"), flags.Int("log", 1024, "the log's `megabytes`")
	l, err := openLab(flags, args, 0, scratch)
	rows := "job\tseconds\tCPU\t\n"
	add := func(name string, usage tool.Usage) {
		rows += fmt.Sprintf("%s\t%.3f\t%.3f\t\n", name, usage.Wall.Seconds(), usage.CPU.Seconds())
	}
	measure := func(name, path string) {
		if r, usage, failure := l.triage(ctx, path, "--workspace", path+".workspace"); err == nil {
			add(fmt.Sprintf("%s, %d entries", strings.ReplaceAll(name, "PEAK", fmt.Sprintf("%.0f", usage.PeakMB)), len(r.Findings)), usage)
			err = failure
		}
	}
	// A child's peak counts from this process's size, so that goes first.
	if err == nil && *megabytes > 0 {
		err = write(filepath.Join(scratch, "large.log"), func(w *bufio.Writer) { fillLog(w, *megabytes<<20) })
		measure(fmt.Sprintf("a log of %d MB in PEAK MB", *megabytes), "large.log")
	}
	for _, bugs := range []int{100, *reports} {
		dir := fmt.Sprint("batch", bugs)
		for i := 0; i < *reports && err == nil; i++ {
			err = errors.Join(os.MkdirAll(filepath.Join(scratch, dir), 0o777), os.WriteFile(filepath.Join(scratch, dir, fmt.Sprint(i)), []byte(inventedReport(i%bugs)), 0o666))
		}
		if *reports > 0 {
			measure(fmt.Sprintf("%d reports", *reports), dir)
		}
	}
	if err == nil && *records > 0 {
		err = l.search(ctx, *records, add)
	}
	_, failure := fmt.Fprint(out, console.Table(rows))
	return errors.Join(err, failure)
}

// fillLog has a report after each thousand lines of a service's.
func fillLog(w *bufio.Writer, size int) {
	for i := 0; size > 0; i++ {
		text := fmt.Sprintf("Dec 29 10:%02d:%02d host server[812]: request %d for /items/%d.css took %d ms, buffer 0x%x\n", i/60%60, i%60, i, i*7, i%90, i*64)
		if i%1000 == 0 {
			text = inventedReport(i / 1000 % 500)
		}
		n, _ := w.WriteString(text) // Flush tells
		size -= n
	}
}

func (l lab) search(ctx context.Context, records int, add func(string, tool.Usage)) error {
	const inFile, queries = 100, 21
	err := os.Mkdir(filepath.Join(l.Dir, "past"), 0o777)
	for first := 0; first < records && err == nil; first += inFile {
		err = write(filepath.Join(l.Dir, "past", fmt.Sprint(first)), func(w *bufio.Writer) {
			for i := range inFile {
				_, _ = w.WriteString(inventedReport(first + i)) // Flush tells
			}
		})
	}
	indexed, failure := l.Must(ctx, l.memward, "triage", "index", "past")
	add(strings.TrimSpace(strings.TrimPrefix(string(indexed.Stderr), "memward: ")), indexed.Usage)
	var usages []tool.Usage
	for i := 0; i < queries && errors.Join(err, failure) == nil; i++ {
		err = os.WriteFile(filepath.Join(l.Dir, "query"), []byte(inventedReport(records+i)), 0o666)
		var said tool.Output
		said, failure = l.Must(ctx, l.memward, "triage", "similar", "query")
		usages = append(usages, said.Usage)
	}
	if slices.SortFunc(usages, func(a, b tool.Usage) int { return int(a.Wall - b.Wall) }); len(usages) == queries {
		add("triage similar, the median", usages[queries/2])
	}
	return errors.Join(err, failure)
}
