package system

import (
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
)

// OwnConfinement returns this process's. macOS does not show what a sandbox
// allows, so [CheckReach] keeps every sandboxed process apart instead.
func OwnConfinement() (Confinement, error) { return Confinement{ID: strconv.Itoa(os.Geteuid())}, nil }

// CheckPeer accepts whoever can reach a private socket. A sandbox has to deny that itself.
func (Confinement) CheckPeer(net.Conn) error { return nil }

// Witness is needed only for a confinement that is Sandboxed.
func (Confinement) Witness(int) int { return 0 }

// CheckReach fails if this process is in a sandbox, whatever the other one is in.
func CheckReach(int) error { return checkUnsandboxed() }

// A sandboxed process cannot apply another profile: sandbox_apply fails with EPERM.
var checkUnsandboxed = sync.OnceValue(func() error {
	if exec.Command("/usr/bin/sandbox-exec", "-p", "(version 1)(allow default)", "/usr/bin/true").Run() != nil {
		return ErrOtherConfinement
	}
	return nil
})
