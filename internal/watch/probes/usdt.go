package probes

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/cilium/ebpf/link"

	"github.com/memward/memward/internal/watch/process"
	"github.com/memward/memward/internal/watch/stacks"
)

// argument mirrors the struct in bpf/probes.c.
type argument struct {
	Value          int64
	RegisterOffset uint16
	Place, Bytes   uint8
	_              uint32
}

const constant, inRegister, inMemory = 0, 1, 2

// AttachProbes listens to a module's otel_memory probes, in one process or with 0 in all that are watched.
func (k *Kernel) AttachProbes(m *stacks.Module, id process.ID) (links Links, err error) {
	// Frees come first, so that none is missed of a sample that is seen.
	for _, kind := range []struct {
		name, program string
		count         int
	}{{"free", "on_sample_freed", 1}, {"alloc", "on_sample", 3}} {
		for _, probe := range m.Probes {
			if probe.Name != kind.name {
				continue
			}
			number, err := k.describe(probe.Arguments, kind.count)
			if err != nil {
				err = fmt.Errorf("the probe otel_memory:%s of %s %w", probe.Name, m.Path, err)
			} else {
				err = k.attach(&links, m.Source, kind.program, link.UprobeOptions{Address: probe.Offset, RefCtrOffset: probe.Semaphore, PID: int(id), Cookie: uint64(number)})
			}
			if err != nil {
				links.Close()
				return nil, err
			}
		}
	}
	return links, nil
}

func (k *Kernel) describe(text string, count int) (uint32, error) {
	arguments, err := parseArguments(text, count)
	if number, isKnown := k.arguments[arguments]; isKnown || err != nil {
		return number, err
	}
	number := uint32(len(k.arguments))
	if err := k.Maps["arguments"].Put(number, arguments); err != nil {
		return 0, fmt.Errorf("is one too many: %w", err)
	}
	k.arguments[arguments] = number
	return number, nil
}

// parseArguments reads the first of such as "8@%rdi -4@-20(%rbp) 8@$64".
func parseArguments(text string, count int) (arguments [3]argument, err error) {
	pattern := regexp.MustCompile(`^(?:-?([1248])@)?(?:\$(-?\w+)|%(\w+)|(-?\w*)\(%(\w+)\))$`)
	words := strings.Fields(text)
	if len(words) < count {
		return arguments, fmt.Errorf("has %d arguments, and should have %d", len(words), count)
	}
	for i, word := range words[:count] {
		match, a := pattern.FindStringSubmatch(word), &arguments[i]
		unsupported := fmt.Errorf("has the argument %s, whose form is not supported", word)
		if match == nil {
			return arguments, unsupported
		}
		if a.Bytes = 8; match[1] != "" {
			a.Bytes = match[1][0] - '0'
		}
		if number := match[2] + match[4]; number != "" {
			if a.Value, err = strconv.ParseInt(number, 0, 64); err != nil {
				return arguments, unsupported
			}
		}
		if match[2] != "" {
			a.Place = constant
			continue
		}
		index := registerIndex(match[3] + match[5])
		if index < 0 {
			return arguments, unsupported
		}
		if a.Place, a.RegisterOffset = inRegister, uint16(8*index); match[5] != "" {
			a.Place = inMemory
		}
	}
	return arguments, nil
}
