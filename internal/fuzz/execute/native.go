package execute

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// native drives our runtime: linked in by memward cc --fuzz, or preloaded into a patched binary.
type native struct {
	history
	program  *Program
	cpu      int
	memory   sharedMemory
	watchdog *watchdog
	info     Info
	// mapSize is above every edge's number.
	mapSize int
	// server is nil after it has died, and hasRunner false after a harness's process has.
	server    *server
	hasRunner bool
	results   []Result
	suspects  suspects
}

func startNative(ctx context.Context, p *Program, cpu int) (Executor, error) {
	memory, err := newSharedMemory()
	if err != nil {
		return nil, err
	}
	n := &native{program: p, cpu: cpu, memory: memory, watchdog: newWatchdog(ctx, p.MemoryLimit)}
	if err := n.prepare(); err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

// prepare starts whatever is not running.
func (n *native) prepare() (err error) {
	if n.isFull() {
		n.Fresh()
	}
	if n.server == nil {
		n.memory.moduleCount, n.hasRunner = 0, false
		if n.server, err = n.program.serve(n.watchdog, sharedFile+1, n.launch, n.greet); err != nil {
			return err
		}
	}
	if n.hasRunner {
		return nil
	}
	if n.server.sweep(); !n.info.Persistent {
		return nil
	}
	n.forget()
	n.memory.count = 0
	answer, fired := n.ask(commandSpawn, Options{Timeout: startTimeout})
	if n.hasRunner = answer == answerReady && fired == Normal; !n.hasRunner {
		return n.program.explainSilence(n.watchdog.ctx, fired == TimedOut)
	}
	return nil
}

func (n *native) launch(c *cell) (launch, error) {
	l := launch{files: map[int]*os.File{sharedFile: n.memory.file}, env: []string{"MEMWARD_SERVE=1"}, options: "leak_check_at_exit=0", cpu: n.cpu,
		isPatched: n.program.binary != nil}
	if n.program.TakesFile() {
		l.env = append(l.env, "MEMWARD_INPUT="+c.inputPath())
	}
	return l, c.writeInput(nil)
}

func (n *native) greet(s *server) error {
	if _, err := io.ReadFull(s.answers, make([]byte, 1)); err != nil || n.info.Mode != "" {
		return err
	}
	m := n.memory
	if m.version != protocolVersion {
		return fmt.Errorf("%s was built by another version of memward\n  Build it again", n.program.Args[0])
	}
	leaks := m.abilities&checksLeaks != 0
	n.info = Info{Mode: "fork server", Traces: true, Persistent: m.abilities&isHarness != 0, HasMutator: m.abilities&hasMutator != 0,
		Reuses: m.abilities&reuses != 0, FindsLeaks: leaks, CountsBlocks: leaks}
	if n.info.Persistent {
		n.info.Mode = "persistent"
	}
	for i := range min(m.moduleCount, mostModules) {
		first, count := int(m.modules[i].first), int(m.modules[i].count)
		if first < n.mapSize || first+count > mostEdges {
			return fmt.Errorf("%s has damaged the memory that it shares with memward, before it read an input\n  Run it on its own, built with --guard=full", n.program.Args[0])
		}
		module := Module{Path: unix.ByteSliceToString(m.modules[i].path[:]), First: first}
		for _, address := range m.features[first : first+count] {
			module.Addresses = append(module.Addresses, uint32(address))
		}
		if n.program.binary != nil {
			n.info.Mode, module = "patched binary", n.program.binary.describe(module)
		}
		n.info.Modules, n.info.Edges, n.mapSize = append(n.info.Modules, module), n.info.Edges+count, first+count
	}
	if n.info.Edges == 0 {
		return fmt.Errorf("%s has the fuzzer's runtime, but none of its code is instrumented\n"+
			"  Compile its files with memward cc --fuzz too, after a make clean", n.program.Args[0])
	}
	return nil
}

// ask gives the answer to a command, or 0 if the server has died.
func (n *native) ask(command byte, options Options) (answer byte, fired Outcome) {
	n.memory.done.Store(0)
	n.watchdog.arm(n.server.cell, options, n.running())
	answer = n.exchange(command)
	return answer, n.watchdog.disarm()
}

func (n *native) exchange(command ...byte) byte {
	var answer [1]byte
	_, _ = n.server.commands.Write(command) // a server that is gone does not answer
	_, _ = n.server.answers.Read(answer[:])
	return answer[0]
}

func (n *native) running() func() (pid int, input uint32) {
	return n.server.watched(func() (int, uint32) { return int(n.memory.runner.Load()), n.memory.done.Load() })
}

func (n *native) load(batch *Batch) {
	n.memory.count = uint32(batch.Len())
	copy(n.memory.ends[:], batch.ends)
	copy(n.memory.inputs[:], batch.data)
}

// send runs a command on the batch that is loaded, and takes note of what died of it.
func (n *native) send(command byte, options Options) (answer byte, fired Outcome) {
	answer, fired = n.ask(command, options)
	if answer == answerDone && fired != Normal && n.info.Persistent {
		// The signal came as the batch ended, or was survived.
		n.Fresh()
	}
	n.hasRunner = n.hasRunner && answer == answerDone
	return answer, fired
}

func (n *native) Run(batch *Batch, options Options) ([]Result, error) {
	return n.suspects.run(batch, func(batch *Batch) ([]Result, bool, error) { return n.run(batch, options) })
}

func (n *native) run(batch *Batch, options Options) (_ []Result, unsure bool, err error) {
	if err := n.prepare(); err != nil {
		return nil, false, err
	}
	if n.server.litters && !n.info.Persistent {
		batch = BatchOf(batch.At(0))
	}
	n.load(batch)
	n.memory.options = uint32(options.Want &^ Stack)
	answer, fired := n.send(commandRun, options)
	done := min(int(n.memory.done.Load()), batch.Len())
	n.readResults(done)
	if done == 0 || answer == 0 && done < batch.Len() {
		n.results = append(n.results, Result{})
	}
	last := &n.results[len(n.results)-1]
	switch answer {
	case answerDied:
		last.Status = syscall.WaitStatus(n.memory.death)
	case 0:
		last.Status = n.server.Wait()
	}
	unsure = n.server.settle(last, fired, answer != answerDone || killedBy(last.Status))
	if n.program.binary != nil && last.Details != nil {
		last.Report = n.program.binary.translate(last.Report)
	}
	if n.info.Persistent {
		n.record(batch, len(n.results))
	}
	if options.Want&Comparisons != 0 && last.Details == nil {
		last.Details = &Details{Comparisons: slices.Clone(n.memory.comparisons[:min(n.memory.comparisonCount, mostComparisons)])}
	}
	if answer == 0 {
		n.server.stop()
		if n.server = nil; last.Status.Exited() && n.watchdog.ctx.Err() == nil {
			return nil, false, fmt.Errorf("the fork server of %s gave up\n  Check that there is room in %s, and for more processes", n.program.Args[0], os.TempDir())
		}
	}
	return n.results, unsure, n.watchdog.ctx.Err()
}

func (n *native) readResults(done int) {
	n.results = n.results[:0]
	start := uint32(0)
	for i := range done {
		raw := &n.memory.results[i]
		r := Result{Path: raw.path, Time: time.Duration(raw.nanoseconds), Live: raw.live, Status: syscall.WaitStatus(raw.status)}
		if raw.status == statusRejected {
			r.Outcome, r.Status = Rejected, 0
		}
		if end := raw.end; start < end && int(end) <= len(n.memory.features) {
			r.Features = slices.DeleteFunc(slices.Clone(n.memory.features[start:end]), func(f Feature) bool { return f.Edge() >= n.mapSize })
			start = end
		}
		n.results = append(n.results, r)
	}
}

func (n *native) Mutate(inputs, mutants *Batch, longest int, seed uint32) error {
	if err := n.prepare(); err != nil {
		return err
	}
	n.load(inputs)
	n.memory.longest, n.memory.seed = uint32(longest), seed
	if answer, _ := n.send(commandMutate, Options{Timeout: startTimeout}); answer != answerDone && n.watchdog.ctx.Err() == nil {
		report, _ := n.server.takeReports(true)
		return fmt.Errorf("LLVMFuzzerCustomMutator crashed or hung%s\n  Fix it, or leave it aside with --mutator random", Quote(report))
	}
	start, made := uint32(0), n.memory.mutants()
	for i := range min(int(n.memory.done.Load()), inputs.Len()) {
		if end := n.memory.results[i].end; start <= end && int(end-start) <= longest && int(end) <= len(made) && !mutants.Full() {
			mutants.Add(made[start:end])
			start = end
		}
	}
	return n.watchdog.ctx.Err()
}

func (n *native) Fresh() {
	if n.hasRunner {
		n.hasRunner, n.memory.count = false, 0
		n.watchdog.arm(n.server.cell, Options{Timeout: time.Second}, n.running())
		n.exchange(commandQuit)
		n.watchdog.disarm()
	}
	n.forget()
}

func (n *native) Seen() []byte { return n.memory.seen[:n.mapSize] }

func (n *native) Info() Info {
	info := n.info
	info.LoadsLate = n.memory.abilities&loadsLate != 0
	return info
}

func (n *native) Close() {
	n.watchdog.stop()
	if n.server != nil {
		n.server.stop()
	}
	n.memory.release()
}
