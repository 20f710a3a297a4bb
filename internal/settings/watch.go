package settings

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Watch says how watch works.
type Watch struct {
	Epoch time.Duration
	// Interval is 0 unless it was chosen. Both are in bytes.
	Interval, ScanRate int64
	// MaxOverhead is a share.
	MaxOverhead float64

	Signal                                    syscall.Signal
	OnLeak, Webhook, Metrics, Model, LightGBM string
}

func defaultWatch() Watch { return Watch{Epoch: time.Second, ScanRate: 256 << 20, MaxOverhead: 0.1} }

// WatchOptions lists the settings of Watch.
func WatchOptions() []Option {
	text := func(into func(*Watch) *string) func(*Settings, value) error {
		return func(s *Settings, v value) error { *into(&s.Watch) = v.text(); return nil }
	}
	return []Option{
		{Name: "epoch", Help: "judge sites every `TIME`: seconds, or such as 200ms (default 1)", set: setEpoch},
		{Name: "interval", Help: "sample once in `SIZE` bytes, such as 512K (default: it follows the allocation rate)",
			set: func(s *Settings, v value) (err error) { s.Watch.Interval, err = parseSize(v, 1, 1<<30); return err }},
		{Name: "scan-rate", Help: "read at most `SIZE` of a process's memory in a second (default 256M)",
			set: func(s *Settings, v value) (err error) { s.Watch.ScanRate, err = parseSize(v, 1<<20, 1<<40); return err }},
		{Name: "max-overhead", Help: "detach from an unprepared process when uprobes take `PERCENT` of the time (default 10)", userOnly: true, set: setMaxOverhead},
		{Name: "signal", Help: "send `SIGNAL`, such as USR2, to a process that leaks", userOnly: true, set: setSignal},
		{Name: "on-leak", Help: "run the shell `COMMAND` for each leak, with its finding on standard input", userOnly: true, set: text(func(w *Watch) *string { return &w.OnLeak })},
		{Name: "webhook", Help: "post each leak's finding to `URL`", userOnly: true, set: setWebhook},
		{Name: "metrics", Help: "serve Prometheus metrics at `ADDRESS`, such as 127.0.0.1:9464", userOnly: true, set: text(func(w *Watch) *string { return &w.Metrics })},
		{Name: "leak-model", Help: "judge by the model in `FILE`, or with slope by the plain rule (default: the embedded model)", userOnly: true, set: text(func(w *Watch) *string { return &w.Model })},
		{Name: "lightgbm", Help: "train with the library `FILE` (default: lib_lightgbm.so, in $CONDA_PREFIX/lib or on the loader's path)", userOnly: true, set: text(func(w *Watch) *string { return &w.LightGBM })},
	}
}

func setEpoch(s *Settings, v value) (err error) {
	if s.Watch.Epoch, err = parseTime(v, "s", 20*time.Millisecond); s.Watch.Epoch > time.Minute {
		return fmt.Errorf("cannot use '%s'\n  Give at most a minute. Slow leaks are found without a longer one", v.text())
	}
	return err
}

func setMaxOverhead(s *Settings, v value) error {
	percent, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(v.text()), "%")), 64)
	if isShare := percent > 0 && percent <= 100; err != nil || !isShare {
		return fmt.Errorf("cannot use '%s'\n  Give a percentage above 0 and up to 100, such as 5 or 2.5%%", v.text())
	}
	s.Watch.MaxOverhead = percent / 100
	return nil
}

func setSignal(s *Settings, v value) error {
	const highest = 64
	name := strings.ToUpper(strings.TrimSpace(v.text()))
	s.Watch.Signal = unix.SignalNum("SIG" + strings.TrimPrefix(name, "SIG"))
	if number, err := strconv.Atoi(name); err == nil && number > 0 && number <= highest {
		s.Watch.Signal = syscall.Signal(number)
	}
	if s.Watch.Signal == 0 {
		return fmt.Errorf("there is no signal '%s'\n  Give a name or a number, such as USR2", v.text())
	}
	return nil
}

// setWebhook does not repeat the address, which is often a secret.
func setWebhook(s *Settings, v value) error {
	s.Watch.Webhook = strings.TrimSpace(v.text())
	if !isWebAddress(s.Watch.Webhook) {
		return errors.New("this is not a web address\n  Give one that starts with https:// or http://")
	}
	return nil
}
