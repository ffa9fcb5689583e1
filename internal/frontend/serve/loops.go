package serve

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/system"
)

// An identity names one agent directory on one machine, without revealing either.
// The server puts it in its capabilities. So it knows itself behind any wrapper
// or address, where a look at the command line or the environment would not.
type identity string

const identityCapability = "prime/serve"

func identityOf(agentDir string) identity {
	if resolved, err := filepath.EvalSymlinks(agentDir); err == nil {
		agentDir = resolved
	}
	machine, _ := os.Hostname()
	return identity(shortHash(machine + "\x00" + agentDir))
}

func (i identity) capability() string {
	return `{"` + identityCapability + `":{"id":"` + string(i) + `"}}`
}

func (i identity) matches(info *host.ServerInfo) bool {
	return info != nil && rawjson.View(info.Capabilities).Get("experimental."+identityCapability+".id").Str == string(i)
}

// lockDiscovery waits until no other process is discovering a connection.
//
// Another gateway hides the identity of a prime behind it. That inner prime would
// start the gateway again, and so on without end; with the lock it waits for the
// outer one. Where no lock can be made, discovery goes on without it.
func (d *directory) lockDiscovery(id string) (unlock func()) {
	dir := filepath.Join(d.host.AgentDir(), "mcp-host", "locks")
	_ = system.MakePrivateDir(dir)
	for {
		lock, err := system.TryLock(filepath.Join(dir, "serve-"+shortHash(id)+".lock"))
		if err == nil {
			return lock.Release
		}
		if !errors.Is(err, system.ErrLocked) || !system.Sleep(d.ctx, 50*time.Millisecond) {
			return func() {}
		}
	}
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
