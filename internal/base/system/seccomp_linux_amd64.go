package system

import "golang.org/x/sys/unix"

// These give, for each call that sets a file's mode or group, the argument that holds it.
var (
	modeArgument  = map[uint32]uint32{unix.SYS_CHMOD: 1, unix.SYS_FCHMOD: 1, unix.SYS_FCHMODAT: 2, unix.SYS_FCHMODAT2: 2}
	groupArgument = map[uint32]uint32{unix.SYS_CHOWN: 2, unix.SYS_LCHOWN: 2, unix.SYS_FCHOWNAT: 3}
)
