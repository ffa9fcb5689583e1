package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

const (
	settingsStep = "settings"
	modesStep    = "file modes"
	catalogStep  = "catalog"
	pluginsStep  = "plugins"
)

// checkFiles checks what the connections share. Unless all of them were asked
// about, a fault in a catalog or plugin is a warning: the connection that it
// does break fails its own step.
func (h *Host) checkFiles(all bool) []Check {
	optional := slices.Concat(h.checkCatalog(), h.checkPlugins())
	for i, check := range optional {
		if !all && check.Verdict == VerdictBroken {
			optional[i].Verdict = VerdictWarning
		}
	}
	return slices.Concat(h.checkParsing(), h.checkModes(), optional)
}

// orPassed returns faults, or if there are none a check that passed.
func orPassed(faults []Check, step, detail string) []Check {
	if len(faults) > 0 {
		return faults
	}
	return []Check{passed(step, detail)}
}

func (h *Host) checkParsing() (faults []Check) {
	_, settingsErr := h.settings()
	_, grantsErr := h.store.GrantIDs()
	_, recordsErr := h.store.RecordIDs()
	for _, err := range []error{settingsErr, grantsErr, recordsErr} {
		if err != nil {
			faults = append(faults, h.failed(settingsStep, err, "Mend that file, or move it away."))
		}
	}
	return orPassed(faults, settingsStep, "the settings, credentials and records can be read")
}

func (h *Host) checkModes() (faults []Check) {
	// Write access for the group is let be: many systems give each user a group.
	const notPrivate, writableByAll = 0o077, 0o002
	for _, file := range []struct {
		path      string
		forbidden fs.FileMode
	}{
		{h.store.Dir, writableByAll},
		{h.store.Settings.Path, writableByAll},
		{filepath.Join(h.store.Dir, "auth.json"), notPrivate},
		{h.store.Path(), writableByAll},
		{h.store.Path("credentials.json"), notPrivate},
		{h.store.Plugins.Path, writableByAll},
		{h.store.Path("plugins"), writableByAll},
	} {
		info, err := os.Stat(file.path)
		if err != nil || info.Mode()&file.forbidden == 0 {
			continue
		}
		risk, change := "anyone can change what prime runs", "o-w"
		if file.forbidden == notPrivate {
			risk, change = "other users may get at your credentials", "600"
		}
		faults = append(faults, Check{
			Step:    modesStep,
			Verdict: VerdictBroken,
			Detail:  fmt.Sprintf("%s has mode %o, so %s", file.path, info.Mode().Perm(), risk),
			Fix:     fmt.Sprintf(`Run "chmod %s %s".`, change, shellPath(file.path)),
		})
	}
	if err := unix.Access(h.store.Dir, unix.W_OK); err != nil && !errors.Is(err, fs.ErrNotExist) {
		faults = append(faults, Check{
			Step:    modesStep,
			Verdict: VerdictWarning,
			Detail:  fmt.Sprintf("%s cannot be written (%v), so no login can be saved or renewed", h.store.Dir, err),
			Fix:     "Make it writable, or point PRIME_AGENT_CODING_AGENT_DIR at a directory that is.",
		})
	}
	return orPassed(faults, modesStep, "credentials are private")
}

func (h *Host) checkCatalog() (faults []Check) {
	c := catalog.Load(h.catalogSources())
	for _, problem := range c.Problems() {
		faults = append(faults, h.failed(catalogStep, problem, "Mend that file, or take it out of "+catalogSourcesKey+"."))
	}
	return orPassed(faults, catalogStep, termtext.Count(len(c.Entries()), "service"))
}

func (h *Host) checkPlugins() (faults []Check) {
	all, err := h.plugins.All()
	if err != nil {
		return []Check{h.failed(pluginsStep, err, fmt.Sprintf(`Run "%s" for each plugin.`, command("plugin", "install", "PATH")))}
	}
	for _, p := range all {
		if err := p.Verify(); err != nil {
			faults = append(faults, h.failed(pluginsStep, err, ""))
		}
	}
	builtin := len(h.plugins.Builtins)
	return orPassed(faults, pluginsStep, fmt.Sprintf("%d built in, %d installed", builtin, len(all)-builtin))
}
