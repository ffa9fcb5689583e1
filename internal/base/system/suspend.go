package system

import "sync"

var suspension struct {
	sync.Mutex
	enabled  bool
	catching bool
	holds    int
	// wanted is set from a Ctrl-Z until the process is stopped or continued.
	wanted bool
}

// CatchSuspension lets [HoldSuspension] catch Ctrl-Z. Only a program's main code
// calls it, because a library must leave its program's signals alone.
func CatchSuspension() {
	suspension.Lock()
	defer suspension.Unlock()
	suspension.enabled = true
}

// HoldSuspension makes Ctrl-Z wait until release is called. Holds may overlap, and calling
// release again is harmless.
func HoldSuspension() (release func()) {
	suspension.Lock()
	defer suspension.Unlock()
	if suspension.enabled && !suspension.catching {
		suspension.catching = true
		notifySuspension(setWanted)
	}
	suspension.holds++
	return sync.OnceFunc(func() {
		suspension.Lock()
		defer suspension.Unlock()
		suspension.holds--
		stopIfDue()
	})
}

func setWanted(wanted bool) {
	suspension.Lock()
	defer suspension.Unlock()
	suspension.wanted = wanted
	stopIfDue()
}

func stopIfDue() {
	if suspension.wanted && suspension.holds == 0 {
		suspension.wanted = false
		stopSelf()
	}
}
