package target

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// filterCalls refuses sockets. Landlock does not cover a file's mode, owner, times or attributes, so calls that set
// those succeed and do nothing.
func filterCalls() error {
	const (
		refuse  = unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)
		pretend = unix.SECCOMP_RET_ERRNO
		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		ifEqual = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		// The offsets in seccomp_data, and the bit of the x32 interface.
		number, architecture, x32 = 0, 4, 1 << 30
	)
	program := []unix.SockFilter{
		{Code: load, K: architecture}, {Code: ifEqual, K: unix.AUDIT_ARCH_X86_64, Jt: 1}, {Code: unix.BPF_RET, K: refuse},
		{Code: load, K: number}, {Code: unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K, K: x32, Jf: 1}, {Code: unix.BPF_RET, K: refuse},
	}
	for answer, calls := range map[uint32][]uint32{
		refuse: {unix.SYS_SOCKET, unix.SYS_IO_URING_SETUP},
		pretend: {unix.SYS_CHMOD, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_CHOWN, unix.SYS_FCHOWN, unix.SYS_LCHOWN,
			unix.SYS_FCHOWNAT, unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT, unix.SYS_UTIMENSAT, unix.SYS_SETXATTR, unix.SYS_LSETXATTR,
			unix.SYS_FSETXATTR, unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR},
	} {
		for _, call := range calls {
			program = append(program, unix.SockFilter{Code: ifEqual, K: call, Jf: 1}, unix.SockFilter{Code: unix.BPF_RET, K: answer})
		}
	}
	program = append(program, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	// The filter is no boundary against speculation, so it need not pay for one.
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&filter))); errno != 0 {
		return errno
	}
	return nil
}
