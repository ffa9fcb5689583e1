package main

import "testing"

func TestAPassNeedsASuccessAndNoFault(t *testing.T) {
	success, late := check{Status: "SUCCESS"}, check{ID: "client-sse-retry-timing", Status: "WARNING"}
	for name, c := range map[string]struct {
		result       result
		pass, replay bool
	}{
		"a success":              {result{checks: []check{success, {Status: "INFO"}}, stdout: driverDone}, true, false},
		"no check":               {result{stdout: driverDone}, false, false},
		"only information":       {result{checks: []check{{Status: "INFO"}}, stdout: driverDone}, false, false},
		"a warning":              {result{checks: []check{success, {Status: "WARNING"}}, stdout: driverDone}, false, false},
		"a failure":              {result{checks: []check{success, {Status: "FAILURE"}}, stdout: driverDone}, false, false},
		"a driver that gave up":  {result{checks: []check{success}}, false, false},
		"late":                   {result{checks: []check{success, late}, stdout: driverDone}, false, true},
		"late, and wrong anyway": {result{checks: []check{success, late, {Status: "FAILURE"}}, stdout: driverDone}, false, false},
	} {
		if faults := c.result.faults(); (len(faults) == 0) != c.pass || c.result.onlyMistimed() != c.replay {
			t.Errorf("%s: faults %q, replayed %v", name, faults, c.result.onlyMistimed())
		}
	}
}
