package host_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func TestPagesCoverEveryServiceOnceWithThoseInUseFirst(t *testing.T) {
	w := primetest.New(t)
	w.SetServer("zebra", primetest.Fields{"command": "x"})
	w.SetServer("github", primetest.Fields{"command": "x", "enabled": false})
	h := newHost(t, w)

	var ids []string
	for query := (host.ServiceQuery{Limit: 1000}); ; {
		page := must(h.Services(query))(t)
		if len(page.Services) > 200 {
			t.Fatalf("a page of %d", len(page.Services))
		}
		for _, s := range page.Services {
			ids = append(ids, s.ID)
			if s.ID == "github" && s.Source != host.SourceUser {
				t.Error("the user's server does not own its name")
			}
			if s.Status == host.StatusSetupRequired && (s.Connectable || !strings.Contains(s.SetupHint, "prime mcp add "+s.ID+" --service "+s.ID)) {
				t.Errorf("%s: connectable %v, hint %q", s.ID, s.Connectable, s.SetupHint)
			}
		}
		if page.NextCursor == nil {
			break
		}
		query.Cursor = *page.NextCursor
	}
	if ids[0] != "zebra" {
		t.Errorf("%s is first", ids[0])
	}
	slices.Sort(ids)
	if unique := slices.Compact(slices.Clone(ids)); len(ids) != 292 || len(unique) != len(ids) {
		t.Errorf("got %d rows with %d ids, want 292", len(ids), len(unique))
	}

	if page := must(h.Services(host.ServiceQuery{Status: host.StatusDisabled}))(t); len(page.Services) != 1 {
		t.Errorf("got %d disabled services", len(page.Services))
	}
	for _, bad := range []host.ServiceQuery{{Status: "fine"}, {Cursor: "x"}, {Limit: -1}} {
		_, err := h.Services(bad)
		wantCode(t, err, host.CodeUsage)
	}
}

func TestEverySetupCommandCompletesItsService(t *testing.T) {
	h := newHost(t, primetest.New(t))
	page := must(h.Services(host.ServiceQuery{Status: host.StatusSetupRequired, Limit: 200}))(t)
	if len(page.Services) == 0 {
		t.Fatal("no service needs setup")
	}
	for _, service := range page.Services {
		values := map[string]string{}
		for _, field := range service.Setup().Fields {
			if _, rest, ok := strings.Cut(service.Setup().Command, field.ID+"="); ok {
				values[field.ID], _, _ = strings.Cut(rest, " ")
			}
		}
		server, err := h.ServerFromService(service.ID, values)
		if err == nil {
			_, err = h.AddServer(t.Context(), service.ID, server, &host.AddOptions{DryRun: true})
		}
		if err != nil {
			t.Errorf("%s: %v", service.Setup().Command, err)
		}
	}
}

func TestAccountsOfOneServiceShareARow(t *testing.T) {
	w := primetest.New(t)
	const endpoint = "https://mcp.linear.app/mcp"
	grant := `{"type":"oauth","access":"a","refresh":"r","expires":1,"endpoint":"` + endpoint + `"}`
	w.WriteFile(filepath.Join(w.AgentDir, "auth.json"), `{"mcp:linear":`+grant+`,"mcp:linear-2":`+grant+`,"mcp:linear--staged":`+grant+`}`)
	w.WriteFile(filepath.Join(w.AgentDir, "mcp-connections.json"), `{"version":1,"connections":{"linear-2":{"connectionId":"linear-2",
		"serviceId":"linear","endpoint":"`+endpoint+`","label":"Linear (linear-2)","status":"connected","createdAt":1,"updatedAt":2,"toolCount":7}}}`)

	s := must(newHost(t, w).Service("linear"))(t)
	if !slices.Equal(s.ConnectionIDs, []string{"linear", "linear-2"}) || s.Status != host.StatusConnected || *s.ToolCount != 7 || !s.AddAccountAllowed {
		t.Errorf("got %+v", s)
	}
}
