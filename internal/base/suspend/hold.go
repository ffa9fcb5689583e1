package suspend

import "sync"

var state struct {
	sync.Mutex
	enabled  bool
	catching bool
	holds    int
	// wanted is set from a Ctrl-Z until the process is stopped or continued.
	wanted bool
}

// Enable lets [Hold] catch Ctrl-Z. Only a program's main code calls it, because
// a library must leave its program's signals alone.
func Enable() {
	state.Lock()
	defer state.Unlock()
	state.enabled = true
}

// Hold makes Ctrl-Z wait until release is called. Holds may overlap, and calling
// release again is harmless.
func Hold() (release func()) {
	state.Lock()
	defer state.Unlock()
	if state.enabled && !state.catching {
		state.catching = true
		catchSignals(setWanted)
	}
	state.holds++
	return sync.OnceFunc(func() {
		state.Lock()
		defer state.Unlock()
		state.holds--
		stopIfDue()
	})
}

func setWanted(wanted bool) {
	state.Lock()
	defer state.Unlock()
	state.wanted = wanted
	stopIfDue()
}

func stopIfDue() {
	if state.wanted && state.holds == 0 {
		state.wanted = false
		stopSelf()
	}
}
