//go:build !linux && !darwin && !windows

package system

import (
	"errors"
	"net"
)

// OwnConfinement fails, as this system gives no way to tell.
func OwnConfinement() (Confinement, error) {
	return Confinement{}, errors.New("this system does not tell how a command is confined")
}

// CheckPeer refuses everyone.
func (Confinement) CheckPeer(net.Conn) error { return ErrOtherConfinement }

// Witness finds nobody.
func (Confinement) Witness(int) int { return 0 }

// CheckReach refuses everyone.
func CheckReach(int) error { return ErrOtherConfinement }
