package target

import (
	"errors"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Confinement is the kernel's means of keeping a program from writing outside its directory.
type Confinement int

// The confinements. With each, a filter of system calls keeps the program from the network.
const (
	Unconfined Confinement = iota
	Landlock
	Namespaces
)

// BestConfinement finds what this kernel allows.
func BestConfinement() Confinement {
	if landlockVersion() > 0 {
		return Landlock
	}
	if Namespaces.Works() {
		return Namespaces
	}
	return Unconfined
}

// Works tries a confinement.
func (c Confinement) Works() bool {
	scratch, err := os.MkdirTemp("", "memward-")
	if err != nil {
		return false
	}
	process, err := Confined{Args: []string{"/bin/sh", "-c", ":"}, Scratch: scratch, CPU: -1, Confinement: c}.Start()
	if err != nil {
		return false
	}
	defer process.Close()
	return process.Wait() == 0
}

// attributes are the warden's. A session of its own keeps the terminal's signals, and the terminal, from the program.
func (c Confinement) attributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if c == Namespaces {
		attributes.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}}
		attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	return attributes
}

// enter confines the calling thread, and so what it starts.
func (c Confinement) enter(writable []string) error {
	err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	switch c {
	case Landlock:
		err = errors.Join(err, enterLandlock(writable))
	case Namespaces:
		err = errors.Join(err, mountReadOnly(writable))
	case Unconfined:
		_ = filterCalls() // the user has been warned
		return nil
	}
	return errors.Join(err, dropCapabilities(), filterCalls())
}

// dropCapabilities leaves root only the right to read and write files whoever owns them, which the confinement bounds.
// Without new privileges, starting a program does not bring the rest back.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	kept := sets[0].Permitted & (1 << unix.CAP_DAC_OVERRIDE)
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &sets[0])
}

func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

func enterLandlock(writable []string) error {
	const makes = unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	version := landlockVersion()
	rules := unix.LandlockRulesetAttr{
		Handled_access_fs: makes | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE,
	}
	if version >= 2 {
		rules.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if version >= 3 {
		rules.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if version >= 6 {
		rules.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&rules)), unsafe.Sizeof(rules), 0)
	if errno != 0 {
		return errno
	}
	defer func() { _ = unix.Close(int(ruleset)) }()
	const write = unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	allowed := map[string]uint64{os.DevNull: write, "/dev/zero": write}
	for _, dir := range writable {
		allowed[dir] = rules.Handled_access_fs
	}
	for path, access := range allowed {
		file, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(file)}
		_, _, errno = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
		if _ = unix.Close(file); errno != 0 {
			return errno
		}
	}
	if _, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// mountReadOnly gives the thread mounts of its own, so that the warden's others can still remove the directory.
func mountReadOnly(writable []string) error {
	err := errors.Join(unix.Unshare(unix.CLONE_NEWNS), unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""),
		unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
	for _, dir := range writable {
		err = errors.Join(err, unix.Mount(dir, dir, "", unix.MS_BIND|unix.MS_REC, ""),
			unix.MountSetattr(unix.AT_FDCWD, dir, 0, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY}))
	}
	return err
}
