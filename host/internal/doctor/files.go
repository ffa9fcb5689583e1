package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/prime-mcp/prime/host/internal/primeagent"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/system"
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
func (d *doctor) checkFiles(all bool) []Check {
	optional := slices.Concat(d.checkCatalog(), d.checkPlugins())
	for i, check := range optional {
		if !all && check.Verdict == Broken {
			optional[i].Verdict = Warning
		}
	}
	return slices.Concat(d.checkParsing(), d.checkModes(), d.checkScope(), optional)
}

// orPassed returns faults, or if there are none a check that passed.
func orPassed(faults []Check, step, detail string) []Check {
	if len(faults) > 0 {
		return faults
	}
	return []Check{passed(step, detail)}
}

func (d *doctor) checkParsing() (faults []Check) {
	_, settingsErr := d.view.Settings()
	_, grantsErr := d.view.Store.GrantIDs()
	_, recordsErr := d.view.Store.RecordIDs()
	_, secretsErr := d.view.Secrets.Names(d.view.Files)
	for _, err := range []error{settingsErr, grantsErr, recordsErr, secretsErr} {
		if err != nil {
			faults = append(faults, failed(settingsStep, err, "Fix that file, or move it away."))
		}
	}
	if settingsErr == nil && primeagent.InUse(d.view) && !primeagent.CanReadSettings(d.view) {
		faults = append(faults, Check{
			Step:    settingsStep,
			Verdict: Warning,
			Detail:  d.view.Store.Settings.Path + " is not strict JSON, so Prime Agent itself loads none of it",
			Fix:     "Take out the comments and trailing commas, and save the file as UTF-8 with no byte-order mark.",
		})
	}
	return orPassed(faults, settingsStep, "the settings, credentials and records can be read")
}

func (d *doctor) checkModes() (faults []Check) {
	for _, file := range []struct {
		path   string
		secret bool
	}{
		{d.view.Store.Dir, false},
		{d.view.Store.Settings.Path, false},
		{filepath.Join(d.view.Store.Dir, "auth.json"), true},
		{d.view.Store.Path(), false},
		{d.view.Store.Path("credentials.json"), true},
		{d.view.Secrets.File.Path, true},
		{d.view.Store.Plugins.Path, false},
		{d.view.Store.Path("plugins"), false},
	} {
		info, err := os.Stat(file.path)
		if err != nil {
			continue
		}
		fault, command := system.Exposure(file.path, info, file.secret)
		if fault == "" {
			continue
		}
		risk := "anyone can change what prime runs"
		if file.secret {
			risk = "other users may get at your credentials"
		}
		faults = append(faults, Check{
			Step:    modesStep,
			Verdict: Broken,
			Detail:  fmt.Sprintf("%s %s, so %s", file.path, fault, risk),
			Fix:     fmt.Sprintf(`Run "`+command+`".`, shellPath(file.path)),
		})
	}
	if err := system.CheckWritable(d.view.Store.Dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		faults = append(faults, Check{
			Step:    modesStep,
			Verdict: Warning,
			Detail:  fmt.Sprintf("%s cannot be written (%v), so no login can be saved or renewed", d.view.Store.Dir, err),
			Fix:     "Make it writable, or point PRIME_AGENT_CODING_AGENT_DIR at a directory that is.",
		})
	}
	return orPassed(faults, modesStep, "credentials are private")
}

func (d *doctor) checkCatalog() (faults []Check) {
	c := d.view.Catalog()
	for _, problem := range c.Problems() {
		faults = append(faults, failed(catalogStep, problem, "Fix that file, or take it out of "+resolve.CatalogSourcesKey+"."))
	}
	return orPassed(faults, catalogStep, termtext.Count(len(c.Entries()), "service"))
}

func (d *doctor) checkPlugins() (faults []Check) {
	all, err := d.view.Plugins.All()
	if err != nil {
		return []Check{failed(pluginsStep, err, fmt.Sprintf(`Run "%s" for each plugin.`, program.Command("plugin", "install", "PATH")))}
	}
	for _, p := range all {
		if err := p.Verify(); err != nil {
			faults = append(faults, failed(pluginsStep, err, ""))
		}
	}
	builtin := len(d.view.Plugins.Builtins)
	return orPassed(faults, pluginsStep, fmt.Sprintf("%d built in, %d installed", builtin, len(all)-builtin))
}
