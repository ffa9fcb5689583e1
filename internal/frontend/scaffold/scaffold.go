// Package scaffold writes the module that a new plugin starts from.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Module is the module that holds the sdk.
const Module = "github.com/prime-mcp/prime"

//go:embed templates
var templates embed.FS

// A Plugin is what to write.
type Plugin struct {
	// Kind is "auth" or "transport". The caller has checked it, and Name.
	Kind, Name string
	// Checkout is a clone of [Module] to build against. If it is empty, the
	// new module requires nothing yet.
	Checkout string
}

// Write creates the module in dir, which must be empty if it exists.
func (p Plugin) Write(dir string) error {
	files, err := p.moduleFiles()
	if err != nil {
		return err
	}
	for name, source := range map[string]string{
		"main.go":      p.Kind + ".go.txt",
		"main_test.go": p.Kind + "_test.go.txt",
	} {
		text, err := templates.ReadFile("templates/" + source)
		if err != nil {
			return err
		}
		files[name] = strings.ReplaceAll(string(text), "{{name}}", p.Name)
	}

	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty", dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// moduleFiles returns go.mod, and go.sum if there is a checkout. They borrow from
// an example plugin there that imports nothing but the sdk. So the module builds
// at once, and requires none of the modules that only the host needs.
func (p Plugin) moduleFiles() (map[string]string, error) {
	heading := "module example.com/" + p.Name + "\n"
	if p.Checkout == "" {
		return map[string]string{"go.mod": heading + "\ngo 1.26.0\n"}, nil
	}
	checkout, err := filepath.Abs(p.Checkout)
	if err != nil {
		return nil, err
	}
	example := filepath.Join(checkout, "sdk", "examples", "command")
	mod, modErr := os.ReadFile(filepath.Join(example, "go.mod"))
	sum, sumErr := os.ReadFile(filepath.Join(example, "go.sum"))
	_, body, _ := strings.Cut(string(mod), "\n")
	requirements, _, found := strings.Cut(body, "replace "+Module+" =>")
	if modErr != nil || sumErr != nil || !found {
		return nil, fmt.Errorf("%s is not the top of a clone of %s", p.Checkout, Module)
	}
	return map[string]string{
		"go.mod": heading + requirements + fmt.Sprintf("replace %s => %s\n", Module, modPath(checkout)),
		"go.sum": string(sum),
	}, nil
}

// modPath writes a path as go.mod wants it: quoted only if it has to be.
func modPath(path string) string {
	quoted := strconv.Quote(path)
	if strings.ContainsAny(quoted[1:len(quoted)-1], " '`()[]{},*\\") {
		return quoted
	}
	return path
}
