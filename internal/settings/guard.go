package settings

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The levels of the guard.
const (
	GuardOff    = "off"
	GuardFull   = "full"
	GuardSound  = "sound"
	GuardGuided = "guided"
)

// Guard says how cc and c++ build.
type Guard struct {
	Level string
	// Budget is a share, such as 0.1, or 0 for none.
	Budget          float64
	Profile         string
	Count, EmitLLVM bool
	// Fuzz adds coverage and the fuzzer's runtime.
	Fuzz bool
}

// Edits reports whether the level changes ASan's checks.
func (g Guard) Edits() bool { return g.Level == GuardSound || g.Level == GuardGuided }

// Validate refuses the choices that would have no effect.
func (g Guard) Validate() error {
	switch {
	case g.Budget > 0 && g.Level == GuardGuided && g.Profile == "":
		return errors.New("--guard-budget needs --guard-profile FILE\n  Build with --guard-count and run the program, which writes memward.profile")
	case g.Count && !g.Edits():
		return fmt.Errorf("--guard-count does not work with --guard=%s\n  Use --guard=sound: its profile also has the counts of stock ASan", g.Level)
	}
	return nil
}

// GuardOptions lists the settings of Guard.
func GuardOptions() []Option {
	return []Option{
		{Name: "guard", Help: "check memory at `LEVEL`: off, full (stock ASan), sound (default) or guided", set: func(s *Settings, v value) (err error) {
			s.Guard.Level, err = parseChoice(v, "level", GuardOff, GuardFull, GuardSound, GuardGuided)
			return err
		}},
		{Name: "guard-budget", Help: "in a guided build, always run the coldest checks that fit `PERCENT` more time", set: setBudget},
		{Name: "guard-profile", Help: "take the counts of checks from `FILE`",
			set: func(s *Settings, v value) error { s.Guard.Profile = absolute(v.dir, v.text()); return nil }},
		{Name: "guard-count", Form: Switch, Help: "make the program count its checks, and write a profile as it exits",
			set: func(s *Settings, v value) error { return parseSwitch(&s.Guard.Count, v) }},
		{Name: "fuzz", Form: Switch, Help: "build for memward fuzz: a program, or a harness with LLVMFuzzerTestOneInput",
			set: func(s *Settings, v value) error { return parseSwitch(&s.Guard.Fuzz, v) }},
		{Name: "guard-emit-llvm", Form: Switch, Help: "write LLVM IR, with each access's verdict as metadata, in place of code",
			set: func(s *Settings, v value) error { return parseSwitch(&s.Guard.EmitLLVM, v) }},
	}
}

func setBudget(s *Settings, v value) error {
	number, isPercentage := strings.CutSuffix(v.text(), "%")
	if percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64); isPercentage && err == nil && percent > 0 && percent <= 1000 {
		s.Guard.Budget = percent / 100
		return nil
	}
	return fmt.Errorf("cannot use '%s'\n  Give a percentage above 0 and up to 1000, such as 10%%", v.text())
}
