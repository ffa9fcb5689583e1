package daemon

import "testing"

func TestOlderRelease(t *testing.T) {
	for version, older := range map[string]bool{"0.1.0": true, "0.9.12": true, "0.10.0": false, "0.10.1-rc1": false, "1.0.0": false} {
		if got := olderRelease(version, "0.10.0"); got != older {
			t.Errorf("%s is older than 0.10.0: %v", version, got)
		}
	}
}
