package execute

import (
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These mirror instrument/runtime/shared.h.
const (
	protocolVersion = 1
	sharedFile      = 195
	pageSize        = 4096
	mostModules     = 64
	mostEdges       = 1 << 22
	mostComparisons = 1 << 15

	commandSpawn, commandRun, commandMutate, commandQuit = 's', 'r', 'm', 'q'
	answerReady, answerDone, answerDied                  = 'h', 'd', 'x'
	isHarness, hasMutator, checksLeaks, loadsLate        = 1, 2, 4, 8
	reuses                                               = 16
	statusRejected                                       = -1
)

type sharedHead struct {
	version, abilities, moduleCount uint32
	count, options, longest, seed   uint32
	done, runner                    atomic.Uint32
	comparisonCount                 uint32
	live, death                     int32
	modules                         [mostModules]struct {
		first, count uint32
		path         [pageSize - 8]byte
	}
	ends    [MostInputs]uint32
	results [MostInputs]struct {
		path             uint64
		nanoseconds, end uint32
		live, status     int32
	}
	comparisons [mostComparisons]Comparison
}

// shared may be overwritten by a faulty target at any time, so nothing read from it is trusted as an index.
type shared struct {
	sharedHead
	_        [pageSize - unsafe.Sizeof(sharedHead{})%pageSize]byte
	counters [mostEdges]byte
	seen     [mostEdges]byte
	features [2 * mostEdges]Feature
	inputs   [32 << 20]byte
}

// sharedMemory has no name, and so cannot outlive its users. Only the pages that are touched take up room.
type sharedMemory struct {
	*shared
	file    *os.File
	mapping []byte
}

func newSharedMemory() (m sharedMemory, err error) {
	const size = int(unsafe.Sizeof(shared{}))
	if m.file, err = memoryFile(); err != nil {
		return m, err
	}
	if err = m.file.Truncate(int64(size)); err == nil {
		m.mapping, err = unix.Mmap(int(m.file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err == nil {
		_, err = unix.FcntlInt(m.file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK)
	}
	if err != nil {
		m.file.Close()
		return m, fmt.Errorf("cannot share memory with the target: %w", err)
	}
	m.shared = (*shared)(unsafe.Pointer(&m.mapping[0]))
	return m, nil
}

func memoryFile() (*os.File, error) {
	number, err := unix.MemfdCreate("memward", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, fmt.Errorf("cannot make a file in memory: %w", err)
	}
	return os.NewFile(uintptr(number), "memward"), nil
}

func (m sharedMemory) release() {
	_ = unix.Munmap(m.mapping) // it is mapped
	m.file.Close()
}

// mutants is where the target writes what its own mutator makes.
func (s *shared) mutants() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&s.features)), unsafe.Sizeof(s.features))
}
