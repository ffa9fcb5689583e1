package catalog

import (
	"encoding/json"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

func FuzzFile(f *testing.F) {
	f.Add(nativeSample)
	f.Add(`{"version": 1, "services": [` + nativeSample + `]}`)
	f.Add(agentSample)
	f.Fuzz(func(t *testing.T, text string) {
		if !json.Valid([]byte(text)) {
			return
		}
		entries, _ := parseFile(node{Result: gjson.Parse(text)})
		for _, e := range entries {
			if shown := e.ID + e.Label + e.Description; e.ID == "" || termtext.Clean(shown) != shown {
				t.Errorf("accepted %q, %q, %q", e.ID, e.Label, e.Description)
			}
			if e.Transport.Plugin == "stdio" && e.Setup == nil {
				t.Errorf("%s would run a command unconfirmed", e.ID)
			}
		}
	})
}
