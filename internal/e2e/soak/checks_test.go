package soak

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// checkCalls compares what each caller was told with what the servers did. It returns how often each write ran.
func (s *soak) checkCalls() []uint8 {
	// The journal of a long run is too large to decode whole.
	journal, err := os.Open(string(s.servers.journal))
	primetest.Check(s, err)
	defer journal.Close()
	runs := make([]uint8, len(s.ledger.claims))
	lines := bufio.NewScanner(journal)
	for lines.Scan() {
		entry := gjson.Parse(lines.Text())
		if entry.Get("Event").Str == testserver.Write {
			runs[entry.Get("Detail").Int()]++
		}
	}
	primetest.Check(s, lines.Err())
	for n, claim := range s.ledger.claims {
		if !claim.allows(runs[n]) {
			s.broken("write %d ran %d times, and its caller was told that it %s", n, runs[n], claim)
		}
	}
	if entries := s.servers.shadow.Entries(); len(entries) > 0 {
		s.broken("the working directory's server was used: %v", entries)
	}
	return runs
}

// checkRecovery checks that everything works again once the faults have ended.
func (s *soak) checkRecovery() {
	for _, id := range []string{local, shared, web, signedIn} {
		for _, c := range s.callers {
			if c.hasKey || !needsKey(id) {
				primetest.Eventually(s, c.name+" to reach "+id, func() bool { return s.call(c, id, "say", "{}").code == codeOK })
			}
		}
	}
	s.world.WantStatus(signedIn, "connected")
	s.world.MCP("get", refusing, "--json").OK().WantNowhere(`"connected"`)
}

func (s *soak) checkFiles() {
	primetest.Check(s, filepath.WalkDir(s.world.AgentDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, _ := os.ReadFile(path) // A host may just have renamed it.
		if strings.HasSuffix(path, ".json") && !json.Valid(content) {
			s.broken("%s is damaged", path)
		}
		if !strings.Contains(entry.Name(), "auth.json") {
			s.wantNoSecret(path, string(content))
		}
		return nil
	}))

	settings := gjson.Parse(s.world.ReadFile(s.world.SettingsPath()))
	if kept, made := settings.Get("edits").Int(), s.ledger.count(agentEdits); kept != made {
		s.broken("the settings hold %d of the other program's %d edits", kept, made)
	}
	got := slices.Sorted(maps.Keys(settings.Get("mcpServers").Map()))
	want := append([]string{local, shared, web, signedIn, refusing, guarded, hidden}, s.servers.added...)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		s.broken("the settings hold the servers %q, want %q", got, want)
	}
}

// checkRemovedServersEnded checks that a host needs no call to close a removed server.
func (s *soak) checkRemovedServersEnded() {
	for len(s.servers.added) > 0 {
		s.removeOldest()
	}
	command := strings.Join(s.servers.temporary.Command, " ")
	primetest.Eventually(s, "the removed servers to end", func() bool { return len(s.pids(command)) == 0 })
}

// idleDescriptors opens and closes a bridge's connections, and counts what stays open.
func (s *soak) idleDescriptors(c *caller) int {
	p := c.peer.Load()
	s.call(c, local, "say", "{}")
	p.request("reload", "{}")
	primetest.Eventually(s, "a bridge's plugins to end", func() bool {
		return !slices.ContainsFunc(s.world.Processes(), func(r primetest.Running) bool { return r.ParentPID == p.process.PID })
	})
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.process.PID))
	return len(open)
}
