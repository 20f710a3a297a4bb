package fuzz

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/corpus"
	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/fuzz/instrument"
	"github.com/memward/memward/internal/fuzz/mutate"
)

// overtime is how long the look at a bug may go on after the time is up.
const overtime = 5 * time.Second

// Campaign is a run of the fuzzer.
type Campaign struct {
	Target
	// Seeds are files or folders, and Dictionaries files.
	Seeds, Dictionaries []string
	Output              string
	// Blind mutates at random, with none of the stages.
	Blind  bool
	Order  corpus.Order
	Energy corpus.Energy
	// Reuse runs a program's main many times in one process, for as long as that gives what fresh processes do.
	Reuse bool
	// OnlyResumes runs what the folder has, and mutates nothing. LeavesRough leaves it to others to minimise proofs.
	OnlyResumes, LeavesRough bool
	// Strict makes it an error that a seed is left out or cut.
	Strict bool
	// Time is 0 for no limit. It starts once what earlier runs saved has been run, and the heading is known.
	Time time.Duration
	// Heading may be nil.
	Heading *Heading
	Seed    uint64
	// Setup is recorded in the output folder: each setting, by its variable.
	Setup map[string]any

	// Show is told how the run stands, several times a second.
	Show func(folder.Stats)
	// Found is told of each bug, with all so far, one call at a time. It says whether to stop.
	Found func(bug Bug, all Outcome) (stop bool)
	// Proved, if set, makes it a search for proofs: hangs and growth are passed over, and it is told of each bug that
	// comes back every time, from any goroutine, before the input is minimised.
	Proved func(Bug)
}

// campaign is a Campaign under way.
type campaign struct {
	Campaign
	subject *subject
	folder  *folder.Folder
	corpus  *corpus.Corpus
	info    execute.Info
	workers []*worker
	// tokens are the user's, then the program's by kind.
	tokens [][][]byte
	bugs   ledger
	tally  tally
	rough  chan rough
	began  time.Time
	trust  trust
	// resumed says that all that earlier runs saved has been run, isEnough that Found has asked to stop, and timeIsUp
	// that nothing else has stopped the run.
	resumed, isEnough, timeIsUp atomic.Bool
	isSown                      bool
	// isSteered says that the heading has a map.
	isSteered atomic.Bool
	// places gives where each edge starts.
	places func() []finding.Location

	// running ends when workers are to finish what they are doing, and targets when their processes are to be killed.
	running, targets context.Context
	stop             context.CancelFunc
	warned           sync.Map
}

// Run fuzzes until the time is up, the context ends or Found says so. None of these is an error.
// With an error, the outcome has what was found before it.
func Run(ctx context.Context, plan Campaign) (o Outcome, err error) {
	c := &campaign{Campaign: plan, rough: make(chan rough, mostRough), began: time.Now()}
	userTokens, err := readDictionaries(plan.Dictionaries)
	if err != nil {
		return o, err
	}
	seeds, err := listInputs(plan.Seeds, plan.Output)
	if err != nil {
		return o, err
	}
	if c.subject, err = plan.open(); err != nil {
		return o, err
	}
	defer c.subject.close()
	defer c.limit(ctx)()
	defer c.closeWorkers()
	if err := c.startWorkers(); err != nil {
		return o, err
	}
	if c.folder, err = folder.Open(plan.Output); err != nil {
		return o, err
	}
	defer c.folder.Close()
	c.equip(userTokens)
	if err := c.folder.SaveSetup(plan.Args, plan.Setup); err != nil {
		return o, err
	}
	c.folder.Log(fmt.Sprintf("started %q: %s, threads %d, seed %d", plan.Args, c.info.Mode, plan.Threads, plan.Seed))
	err = c.monitored(func() error { return c.work(seeds) })
	if o = c.outcome(); c.Proved != nil && c.resumed.Load() {
		o.Reached = c.reachedPlaces()
	}
	o.Resumed, o.Sown = c.resumed.Load(), c.isSown
	return o, err
}

// limit sets the contexts, and gives the function that releases them.
func (c *campaign) limit(ctx context.Context) (release func()) {
	c.targets, release = context.WithCancel(ctx)
	c.running, c.stop = context.WithCancel(c.targets)
	context.AfterFunc(c.running, func() { time.AfterFunc(overtime+2*minimiseTime*time.Duration(len(c.rough)), release) })
	return release
}

// startWorkers starts one target before the rest, so that one which cannot start says so once.
func (c *campaign) startWorkers() error {
	c.workers = make([]*worker, c.Threads)
	start := func(thread int) error {
		x, err := c.subject.start(c.targets, thread)
		if err == nil {
			c.workers[thread] = &worker{campaign: c, examiner: x, rand: mutate.Rand(c.Seed + uint64(thread)<<40)}
		}
		return err
	}
	if err := start(0); err != nil {
		return err
	}
	return spread(c.targets, c.Threads, c.Threads-1, func(_, i int) error { return start(i + 1) })
}

func (c *campaign) closeWorkers() {
	var closing sync.WaitGroup
	for _, w := range c.workers {
		if w != nil {
			closing.Go(w.examiner.Close)
		}
	}
	closing.Wait()
}

// equip makes what depends on the target's description of itself.
func (c *campaign) equip(userTokens [][]byte) {
	first := c.workers[0].examiner
	c.info, c.corpus = first.Info(), corpus.New(len(first.Seen()), c.Order, c.Energy)
	compiled := make([][][]byte, instrument.TokenKinds)
	for _, module := range c.info.Modules {
		for _, token := range append(instrument.Tokens(module.Path), module.Tokens...) {
			compiled[token.Kind] = append(compiled[token.Kind], []byte(token.Text))
		}
	}
	c.tokens = append([][][]byte{userTokens, c.info.Tokens}, compiled...)
	c.trust.isGiven.Store(c.Reuse && c.info.Reuses)
	c.places = sync.OnceValue(c.edgePlaces)
	c.tally.start()
	for _, w := range c.workers {
		w.equip()
	}
}

func (c *campaign) work(seeds []file) error {
	if err := c.resume(); err != nil {
		return ignoreStop(err)
	}
	if c.resumed.Store(true); c.isEnough.Load() || c.OnlyResumes {
		return nil
	}
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer c.stop()
	helpers.Go(c.keepTime)
	helpers.Go(c.steer)
	err := c.load(seeds)
	if c.isSown = err == nil; c.isSown && c.corpus.Census().Entries > 0 {
		var group errgroup.Group
		for thread, w := range c.workers {
			group.Go(func() error {
				defer c.stop()
				c.subject.cpus.join(thread)
				if err := ignoreStop(w.fuzz()); err != nil || !c.timeIsUp.Load() {
					return err
				}
				return ignoreStop(w.lastLooks())
			})
		}
		err = group.Wait()
	}
	return ignoreStop(err)
}

func (c *campaign) keepTime() {
	if c.Time == 0 {
		return
	}
	c.awaitHeading()
	select {
	case <-c.running.Done():
	case <-time.After(c.Time):
		c.timeIsUp.Store(true)
		c.stop()
	}
}

func ignoreStop(err error) error {
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (c *campaign) outcome() Outcome {
	o := Outcome{Bugs: c.bugs.list()}
	o.Executions, o.Edges, o.EdgesReached = c.executions(), c.info.Edges, c.corpus.Census().Edges
	o.Folder, _ = filepath.Abs(c.Output) // the current directory is known
	return o
}

func (c *campaign) warn(message string) {
	c.folder.Log("warning: " + message)
	c.Warn(message)
}

// warnOnce passes over all but the first message on a topic.
func (c *campaign) warnOnce(topic, message string) {
	if _, repeated := c.warned.LoadOrStore(topic, true); !repeated {
		c.warn(message)
	}
}
