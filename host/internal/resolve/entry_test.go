package resolve

import (
	"encoding/json"
	"testing"
)

func FuzzServerEntry(f *testing.F) {
	f.Add(`{"command":"x","args":["y"],"env":{"A":{"env":"B"}}}`)
	f.Add(`{"url":"https://birch.example/","oauth":true,"authOptions":{"scopes":["a"],"issuer":"i"},"headers":{"A":"b"}}`)
	f.Add(`{"type":"mine","options":null,"callTimeoutMs":1e99}`)
	f.Add(`{"command":"x","env":{"A":"b","C":{"env":"D","default":""},"E":8}}`)
	f.Fuzz(func(t *testing.T, entry string) {
		s, err := ParseEntry([]byte(entry))
		if err != nil || !s.IsServer() || s.Validate() != nil {
			return
		}
		// What add would save of it must read back, and be its own final form.
		s = s.WithPlan(s.Plan())
		saved := Marshal(s)
		again, err := ParseEntry(saved)
		again = again.WithPlan(again.Plan())
		if err != nil || !json.Valid(saved) || string(Marshal(again)) != string(saved) {
			t.Errorf("saved as %s, read back as %s, %v", saved, Marshal(again), err)
		}
	})
}
