package resolve

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/fingerprint"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// Grants are a [Sandbox] for one caller, as the stdio plugin takes it. No path holds a link.
type Grants struct {
	system.Sandbox
	// Private is the connection's own directory, for its home, temporary files and caches.
	Private string
	// Hidden is the agent directory, and the places that its files link to.
	Hidden []string
}

// grant gives a target its grants, or else the reason why it must not start.
func (t *Target) grant() {
	sandbox, v := t.Entry.Sandbox, t.View
	if sandbox == nil || t.problem != nil {
		return
	}
	if err := system.CheckSandbox(); err != nil {
		t.blameEntry(t.ServiceID, failure.New(failure.InvalidSettings, "%v", err).WithRemedy(failure.EditSettings,
			`To run the server with all your rights, use "%s".`, program.Command("set", t.ServiceID, "--unset", "sandbox")))
		return
	}
	grants, err := v.grants(sandbox, v.Place())
	if err != nil {
		t.blameEntry(t.ServiceID, err)
		return
	}
	grants.Private = v.Store.SandboxDir(t.ID)
	if t.OneOff {
		// It must not share the caches of a saved server, or of another that has no name.
		grants.Private = v.Store.Path("sandboxes", fingerprint.Of(t.Endpoint))
	}
	t.Grants = grants
}

// checkSandbox checks a sandbox that is about to be saved. What "." means is not known yet.
func (v *View) checkSandbox(sandbox *Sandbox) error {
	if sandbox == nil {
		return nil
	}
	fixed := sandbox.clone()
	for _, paths := range []*[]string{&fixed.Read, &fixed.Write} {
		*paths = slices.DeleteFunc(*paths, func(path string) bool { return path == Here })
	}
	_, err := v.grants(fixed, "")
	return err
}

func (v *View) grants(sandbox *Sandbox, place string) (*Grants, error) {
	g := &Grants{Sandbox: system.Sandbox{Network: sandbox.HasNetwork()}, Hidden: v.hiddenPaths()}
	asked := slices.Concat(sandbox.Read, sandbox.Write)
	resolved := make([]string, len(asked))
	for i, path := range asked {
		if path == Here {
			if err := v.checkPlace(place, g.Hidden); err != nil {
				return nil, err
			}
			path = place
		}
		asked[i] = filepath.Clean(expandHome(path))
		resolved[i] = RealPath(asked[i])
	}
	g.Read, g.Write = slices.Clip(resolved[:len(sandbox.Read)]), resolved[len(sandbox.Read):]
	for i, path := range asked {
		if err := g.check(path, resolved[i]); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// hiddenPaths also holds the agent directory as it is spelled, since whoever can
// replace a link on the way to it can give prime other settings.
func (v *View) hiddenPaths() []string {
	dir, _ := filepath.Abs(v.User().Store.Dir)
	hidden := []string{dir}
	for above := range Upwards(dir) {
		rest, _ := filepath.Rel(above, dir)
		hidden = append(hidden, filepath.Join(RealPath(above), rest))
	}
	for _, name := range []string{"settings.json", "auth.json", "mcp-host"} {
		hidden = append(hidden, RealPath(filepath.Join(dir, name)))
	}
	slices.Sort(hidden)
	return slices.Compact(hidden)
}

func (v *View) checkPlace(place string, hidden []string) error {
	var what string
	switch home := RealPath(v.Getenv("HOME")); {
	case place == "":
		what = "a directory that has been deleted"
	case v.IsHome(place) || system.Contains(place, home):
		what = place + ", which would expose your home directory"
	case overlaps(place, hidden):
		what = place + ", which would expose the agent directory"
	default:
		return nil
	}
	return failure.New(failure.InvalidSettings, `the sandbox grants ".", and here that is %s`, what).
		WithHint("Use the server from a project, or from the directory that it should work in.")
}

func (g *Grants) check(path, resolved string) error {
	if overlaps(resolved, g.Hidden) {
		return failure.New(failure.InvalidSettings, "the sandbox cannot grant %s, which would expose the agent directory", path).
			WithRemedy(failure.EditSettings, "Grant only the directories that the server needs.")
	}
	if _, err := os.Stat(resolved); err != nil {
		return failure.New(failure.InvalidSettings, "the sandbox grants %s, which does not exist or cannot be reached", path).
			WithRemedy(failure.EditSettings, "Create it, or take it out of the sandbox.")
	}
	// A server could turn such a link to any place, and be granted that at its next start.
	for above := range Upwards(filepath.Dir(path)) {
		for _, writable := range g.Write {
			if system.Contains(writable, RealPath(above)) && !system.Contains(writable, resolved) {
				return failure.New(failure.InvalidSettings, "the sandbox cannot grant %s, which leads to %s through a link that the server can change", path, resolved).
					WithRemedy(failure.EditSettings, "If you made that link, grant its target in its place.")
			}
		}
	}
	return nil
}

func overlaps(path string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool {
		return system.Contains(path, other) || system.Contains(other, path)
	})
}

// AddTo returns a transport's options with the grants among them. g may be nil.
func (g *Grants) AddTo(options json.RawMessage) json.RawMessage {
	if g == nil {
		return options
	}
	return mergeOptions(options, map[string]any{"sandbox": g})
}

// String completes the sentence "the server may".
func (g *Grants) String() string {
	read := strings.Join(append([]string{"the system", "its own program"}, g.Read...), ", ")
	write := strings.Join(append([]string{"a private home"}, g.Write...), ", ")
	network := "use the network"
	if !g.Network {
		network = "not use the network"
	}
	return termtext.Line(fmt.Sprintf("read %s; write %s; and %s", read, write, network))
}

// SandboxHint says what a sandboxed server was allowed, and how to allow it more.
func (t *Target) SandboxHint() string {
	set := func(flags ...string) string {
		return program.Command(append([]string{"set", t.ServiceID}, flags...)...)
	}
	hint := fmt.Sprintf(`It runs in a sandbox, where it may %s. To allow more, run "%s", or use --allow-write.`, t.Grants, set("--allow-read", "DIR"))
	if !t.Grants.Network {
		hint += fmt.Sprintf(` If it has yet to download its package, run "%s", then "%s", then "%s".`,
			set("--no-network=false"), program.Command("doctor", t.ID), set("--no-network"))
	}
	return hint
}
