// Command serve measures the dashboard on many findings, or takes a picture of one that runs.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/memward/memward/internal/web/browser"
)

func main() {
	memward := flag.String("memward", "bin/memward", "the `PROGRAM` to measure")
	count := flag.Int("count", 10_000, "plant `N` bugs")
	picture := flag.String("screenshot", "", "measure nothing, and write a picture of the URL that follows to `FILE`")
	theme := flag.String("theme", "light", "take it in light or dark")
	flag.Parse()
	tab, quit, err := browser.Open(context.Background())
	if err == nil {
		if *picture != "" {
			err = screenshot(tab, flag.Arg(0), *theme, *picture)
		} else {
			err = run(tab, *memward, *count)
		}
		quit()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "serve:", err)
		os.Exit(2)
	}
}

func run(tab context.Context, memward string, count int) error {
	memward, err := filepath.Abs(memward)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "memward-serve-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(memward, args...)
		cmd.Dir, cmd.Stderr = dir, os.Stderr
		return cmd
	}
	files, err := plant(dir, count)
	if err != nil {
		return err
	}
	scan := command(append([]string{"scan", "--format", "html", "--report", "report.html"}, files...)...)
	if err := scan.Run(); scan.ProcessState.ExitCode() != 1 {
		return errors.Join(errors.New("the scan gave no findings"), err)
	}
	server := command("serve", "--listen", "127.0.0.1:0")
	out, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return err
	}
	defer func() { _ = errors.Join(server.Process.Signal(os.Interrupt), server.Wait()) }() // the figures are out
	address, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return fmt.Errorf("the server gave no address: %w", err)
	}
	if err := measure(tab, "server", strings.TrimSpace(address)); err != nil {
		return err
	}
	return measure(tab, "file", "file://"+filepath.Join(dir, "report.html"))
}

// plant writes a project with one bug in each function.
func plant(dir string, count int) (files []string, err error) {
	const perFile = 250
	bugs := []string{"free(p);\n    return *p;", "free(p);\n    free(p);\n    return 0;", "*p = 1;\n    return 0;", "p[4] = 1;\n    free(p);\n    return 0;"}
	for first := 0; first < count; first += perFile {
		var source strings.Builder
		source.WriteString("#include <stdlib.h>\n")
		for i := first; i < min(first+perFile, count); i++ {
			fmt.Fprintf(&source, "int step_%d(void) {\n    int *p = calloc(4, sizeof *p);\n    if (!p)\n        return 1;\n    %s\n}\n", i, bugs[i%len(bugs)])
		}
		files = append(files, fmt.Sprintf("part_%d.c", len(files)))
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, files[len(files)-1]), []byte(source.String()), 0o666))
	}
	return files, errors.Join(err, os.Mkdir(filepath.Join(dir, ".memward"), 0o777))
}
