package addform

import (
	"errors"
	"fmt"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

func sandboxFlags() []urfave.Flag {
	return []urfave.Flag{
		argv.Switch("sandbox", "keep the command from your files and processes"),
		argv.List("allow-read", "let it read `DIR`; . is the caller's project"),
		argv.List("allow-write", "let it read and write `DIR`"),
		argv.Switch("no-network", "keep it from the network too"),
	}
}

// readSandbox reads those flags, each of which implies the first.
func readSandbox(change *Change, c *urfave.Context) error {
	sandbox := &host.Sandbox{Read: c.StringSlice("allow-read"), Write: c.StringSlice("allow-write")}
	grants := slices.Concat(sandbox.Read, sandbox.Write)
	if c.IsSet("no-network") {
		sandbox.Network = new(!c.Bool("no-network"))
	}
	implied := len(grants) > 0 || sandbox.Network != nil
	switchedOff := c.IsSet("sandbox") && !c.Bool("sandbox")
	switch {
	case slices.Contains(grants, ""):
		return errors.New("--allow-read and --allow-write take a directory or a file")
	case switchedOff && implied:
		return errors.New("--allow-read, --allow-write and --no-network need the sandbox, which --sandbox=false takes away")
	case switchedOff:
		change.Unset = append(change.Unset, "sandbox")
	case implied || c.Bool("sandbox"):
		change.Set.Sandbox = sandbox
	}
	return nil
}

// addToSandbox keeps what the sandbox grants already, since people allow one thing after another.
func addToSandbox(s, added *host.Sandbox) {
	s.Read, s.Write = union(s.Read, added.Read), union(s.Write, added.Write)
	if added.Network != nil {
		s.Network = added.Network
	}
}

func union(list, added []string) []string {
	for _, item := range added {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// fitSandbox gives a sandbox that was asked for the grants that its catalog
// entry needs. If none was asked for, it offers one.
func (f *Form) fitSandbox() {
	switch {
	case f.Offered == nil:
	case f.Server.Sandbox != nil:
		addToSandbox(f.Server.Sandbox, f.Offered)
	case system.CheckSandbox() == nil:
		words := []string{"set", f.Name}
		for _, path := range f.Offered.Read {
			words = append(words, "--allow-read", path)
		}
		for _, path := range f.Offered.Write {
			words = append(words, "--allow-write", path)
		}
		f.Notes = append(f.Notes, fmt.Sprintf(`To keep it from your other files with a sandbox, run "%s".`, program.Command(words...)))
	}
}
