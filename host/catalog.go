package host

import (
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
)

// Setup is what a service needs from the user before it can be used.
type Setup struct {
	// Kind is developer-app, api-key, tenant-url or stdio-adapter; or plugin, if
	// the service needs one that is not installed.
	Kind   string
	Reason string
	Fields []SetupField
	// Command completes the setup, once its example values are replaced.
	Command string
}

// A SetupField is one value that [Host.ServerFromService] takes.
type SetupField struct {
	ID, Label, Example string
	// Secret means that the value is the name of a variable.
	Secret   bool
	Optional bool
}

func setupOf(entry *catalog.Entry) *Setup {
	if entry.Setup == nil {
		return nil
	}
	setup := &Setup{Kind: entry.Setup.Kind, Reason: entry.Setup.Reason, Command: resolve.SetupCommand(entry)}
	for _, f := range entry.Setup.Fields {
		setup.Fields = append(setup.Fields, SetupField{f.ID, f.Label, f.Example, f.Secret, f.Optional})
	}
	return setup
}

// ServerFromService returns the settings entry for a catalog service, with its
// setup fields set to values. Nothing is saved. If the entry has a Command, show
// it whole and get the user's consent before passing it to [Host.AddServer].
func (h *Host) ServerFromService(id string, values map[string]string) (Server, error) {
	view := h.view()
	service := view.Service(id)
	if service == nil {
		return Server{}, failure.Worded(view.UnknownService(id))
	}
	if missing := view.MissingPlugin(service); missing != nil {
		return Server{}, failure.Worded(missing.Failure(id).WithCode(failure.Usage))
	}
	filled, err := service.Fill(values)
	if err != nil {
		e := failure.New(failure.Usage, "%v", err)
		if service.Setup != nil {
			e = e.WithRemedy(failure.Setup, "%s", resolve.SetupHint(service))
		}
		return Server{}, failure.Worded(e)
	}
	return Server{KeepAlive: service.KeepAlive}.WithPlan(resolve.PlanOf(filled)), nil
}

// NeedsKeepAlive reports whether s starts a package that the catalog knows to have
// state, such as a browser, in whichever version.
func (h *Host) NeedsKeepAlive(s Server) bool {
	line := strings.Join(append([]string{s.Command}, s.Args...), " ")
	for _, service := range h.view().Catalog().Entries() {
		if !service.KeepAlive {
			continue
		}
		for _, arg := range gjson.GetBytes(service.Transport.Options, "args").Array() {
			if len(arg.Str) < 2 || arg.Str[0] == '-' {
				continue
			}
			name, _, _ := strings.Cut(arg.Str[1:], "@") // A scope begins with @ too.
			if strings.Contains(line, arg.Str[:1]+name) {
				return true
			}
			break
		}
	}
	return false
}

// AddCatalog checks a catalog file and lists it in the settings. It returns the
// ids of the file's services. Nothing is installed or connected.
func (h *Host) AddCatalog(ctx context.Context, path string) (serviceIDs []string, err error) {
	serviceIDs, err = h.editor().AddCatalog(h.noticing(ctx), path)
	return serviceIDs, failure.Worded(err)
}

// RemoveCatalog takes a catalog file out of the settings. The file itself stays.
func (h *Host) RemoveCatalog(ctx context.Context, path string) error {
	return failure.Worded(h.editor().RemoveCatalog(h.noticing(ctx), path))
}
