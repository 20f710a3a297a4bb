package execute

import (
	"context"
	"errors"
	"io"
	"os"
	"time"
)

// longestOutput is how much is kept of the end of a program's output.
const longestOutput = 4 << 10

// plain starts the program for each input, as a user would. It has no coverage, and keeps the program's error output.
type plain struct {
	ctx     context.Context
	program *Program
}

// Plain gives an executor for any program. It needs no closing.
func (p *Program) Plain(ctx context.Context) Executor { return plain{ctx, p} }

func (p plain) Run(batch *Batch, options Options) ([]Result, error) {
	output, err := memoryFile()
	if err != nil {
		return nil, err
	}
	defer output.Close()
	c, err := p.start(batch.At(0), output, options)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	w, began := newWatchdog(p.ctx, p.program.MemoryLimit), time.Now()
	defer w.stop()
	w.arm(c, options, func() (int, uint32) { return c.PID, 0 })
	r := Result{Status: c.Wait(), Details: &Details{}}
	r.Time = time.Since(began)
	// libFuzzer catches a harness's signals, and exits.
	c.settle(&r, w.disarm(), killedBy(r.Status) || p.program.isHarness && r.ExitCode() != 0)
	size, _ := output.Seek(0, io.SeekEnd) // a file in memory can always be read
	tail, _ := io.ReadAll(io.NewSectionReader(output, max(0, size-longestOutput), longestOutput))
	r.Output = string(tail)
	return []Result{r}, p.ctx.Err()
}

func (p plain) start(input []byte, output *os.File, options Options) (*cell, error) {
	c, err := p.program.newCell()
	if err != nil {
		return nil, err
	}
	err = c.writeInput(input)
	file, missing := os.Open(c.inputPath())
	if err = errors.Join(err, missing); err != nil {
		os.RemoveAll(c.dir)
		return nil, err
	}
	defer file.Close()
	l := launch{files: map[int]*os.File{2: output}, cpu: -1}
	if options.Want&Leaks == 0 {
		l.options = "detect_leaks=0"
	}
	switch {
	case p.program.TakesFile():
	case p.program.isHarness:
		l.moreArgs = []string{InputMark}
	default:
		l.files[0] = file
	}
	return c, c.start(p.program, l)
}

// Info has it find leaks in any case: the sanitizer may be in a library, or in a program that this one starts.
func (plain) Info() Info { return Info{Mode: "plain", FindsLeaks: true} }

func (plain) Fresh() {}

func (plain) Earlier() [][]byte { return nil }

func (plain) Seen() []byte { return nil }

func (plain) Close() {}
