package host

import (
	"encoding/json"
	"testing"
)

func FuzzServerEntry(f *testing.F) {
	f.Add(`{"command":"x","args":["y"],"env":{"A":{"env":"B"}}}`)
	f.Add(`{"url":"https://birch.example/","oauth":true,"authOptions":{"scopes":["a"],"issuer":"i"},"headers":{"A":"b"}}`)
	f.Add(`{"type":"mine","options":null,"callTimeoutMs":1e99}`)
	f.Fuzz(func(t *testing.T, entry string) {
		s, err := parseServer([]byte(entry))
		if err != nil || !s.hasTransport() || s.validate() != nil {
			return
		}
		// What add would save of it must read back, and be its own final form.
		s.setPlan(s.plan())
		saved := marshal(s)
		again, err := parseServer(saved)
		if again.setPlan(again.plan()); err != nil || !json.Valid(saved) || string(marshal(again)) != string(saved) {
			t.Errorf("saved as %s, read back as %s, %v", saved, marshal(again), err)
		}
	})
}
