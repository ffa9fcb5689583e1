package catalog

import (
	"encoding/json"
	"strings"
	"testing"
)

const (
	agentEndpoint = `"url": "https://birch.example/mcp", "transport": {"type": "http", "url": "https://birch.example/mcp"}`
	agentService  = `{"server": "birch", "service": "birch", "label": "Birch", "aliases": [], "homepage": "https://birch.example",
  ` + agentEndpoint + `,
  "auth": {"strategy": "oauth", "clientRegistration": "dynamic"}, "setup": {"status": "ready"},
  "verification": {"status": "unverified"}, "legacyBuiltin": false, "provenance": [{"source": "user"}]}`
	agentSample = `{"version": 1, "entries": [` + agentService + `]}`
)

func TestPrimeAgentEntriesAreBoundToPlugins(t *testing.T) {
	const http = `streamable-http{"url":"https://birch.example/mcp"}`
	for _, test := range []struct {
		oldNew []string
		want   string
	}{
		{nil, http + ` oauth`},
		{[]string{`"oauth"`, `"unknown"`}, http + ` oauth`},
		{[]string{`"oauth"`, `"none"`}, http},
		{[]string{`"oauth"`, `"oauth", "reviewedScopes": ["read"]`}, http + ` oauth{"scopes":["read"]}`},
		{[]string{`"http"`, `"sse"`}, `sse{"url":"https://birch.example/mcp"} oauth`},
		{[]string{`"oauth"`, `"api_key"`}, http + ` bearer-env{"variable":"{token}"} api-key["token"]`},
		{
			[]string{`"ready"`, `"requires-setup", "reason": "Paste a key.", "fields": [
				{"id": "A", "label": "Key", "required": true, "kind": "bearer-token", "credentialSet": "key"},
				{"id": "B", "label": "Key", "required": true, "kind": "api-key", "credentialSet": "key"}]`},
			http + ` bearer-env{"variable":"{token}"} api-key["token"]`,
		},
		{
			[]string{`"dynamic"`, `"pre-registered"`},
			http + ` oauth{"clientId":"{client-id}","clientSecretVariable":"{client-secret}"} developer-app["client-id","client-secret"]`,
		},
		{[]string{`"ready"`, `"requires-setup", "reason": "Ask an admin."`}, http + ` oauth developer-app[]`},
		{
			[]string{agentEndpoint, `"url": "", "transport": {"type": "http-template"}`},
			`streamable-http{"url":"{url}"} oauth tenant-url["url"]`,
		},
		{
			[]string{agentEndpoint, `"url": "", "transport": {"type": "stdio", "servers": [{"command": "birch", "args": ["-q"], "env": {"KEY": "hunter2"}}]}`},
			`stdio{"args":["-q"],"command":"birch","env":{"KEY":"{KEY}"}} stdio-adapter["KEY"]`,
		},
		{
			[]string{agentEndpoint, `"url": "", "transport": {"type": "stdio"}`},
			`stdio{"command":"{command}"} stdio-adapter["command"]`,
		},
	} {
		e := loadBirch(t, edit(t, agentSample, test.oldNew...))
		if got := bindings(e); got != test.want || !e.Local || e.Setup != nil && e.Setup.Reason == "" {
			t.Errorf("got  %s (%+v)\nwant %s", got, e, test.want)
		}
	}
}

func TestPrimeAgentRefusalsHold(t *testing.T) {
	for cause, oldNew := range map[string][]string{
		`line 1, column 39: entries.0.server is "linear", a bundled`: {`"server": "birch"`, `"server": "linear"`},
		"aliases must be lower-case, sorted":                         {`[]`, `["b", "a"]`},
		"url must use https":                                         {`https://birch.example/`, `http://birch.example/`},
		"url must not have a fragment":                               {`/mcp`, `/mcp#`},
		"transport.url must equal url":                               {`/mcp"}`, `/other"}`},
		"url must be empty":                                          {`"http"`, `"stdio"`},
		"transport.type must be one of":                              {`"http"`, `"ws"`},
		"auth.strategy must be one of":                               {`"oauth"`, `"basic"`},
		"auth.clientRegistration must be one of":                     {`"dynamic"`, `""`},
		"setup.reason must say":                                      {`"ready"`, `"requires-setup"`},
		"legacyBuiltin cannot be claimed":                            {`false`, `true`},
		"setup.readiness cannot be claimed":                          {`"ready"`, `"ready", "readiness": "oauth-ready"`},
		"auth.alternatives cannot be claimed":                        {`"dynamic"`, `"dynamic", "alternatives": []`},
		"auth.metadata cannot be claimed":                            {`"dynamic"`, `"dynamic", "metadata": {}`},
		`verification.status must be "unverified"`:                   {`"unverified"`, `"metadata-reviewed"`},
		`provenance.0.source must be "user"`:                         {`"user"`, `"prime"`},
		"or 50 entries":                                              {agentService, strings.Repeat(agentService+",", 51)},
		"exceeds the 256 KiB":                                        {`"Birch"`, `"` + strings.Repeat("a", 256<<10) + `"`},
	} {
		wantSkipped(t, write(t, edit(t, agentSample, oldNew...)), cause)
	}
	for _, host := range []string{"localhost", "a.LOCALHOST.", "127.1", "0x7f000001", "10.0.0.1", "[::1]", "[fe80::1]", "[::ffff:192.168.0.1]"} {
		wantSkipped(t, write(t, edit(t, agentSample, "birch.example/", host+"/")), "must not be a loopback, private or link-local")
	}
}

// bindings summarises what an entry connects with and what it needs first.
func bindings(e *Entry) string {
	parts := []string{e.Transport.Plugin + string(e.Transport.Options)}
	if e.Auth != nil {
		parts = append(parts, e.Auth.Plugin+string(e.Auth.Options))
	}
	if e.Setup != nil {
		fields := []string{}
		for _, field := range e.Setup.Fields {
			fields = append(fields, field.ID)
		}
		list, _ := json.Marshal(fields)
		parts = append(parts, e.Setup.Kind+string(list))
	}
	return strings.Join(parts, " ")
}
