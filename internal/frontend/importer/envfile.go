package importer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// envFileValues returns the variables in the file that envFile names.
func (d *draft) envFileValues(f fields) map[string]string {
	hint := `Mend the file and import again, or use "` + program.Command("add") + `" with an --env or --env-value for each variable.`
	path := d.expandPath(f.text("envFile"), "envFile")
	if path == "" {
		return nil
	}
	if !filepath.IsAbs(path) {
		if d.userLevel && d.project == "" {
			d.refuse("its envFile needs a project, and the file belongs to none", addByHand())
			return nil
		}
		path = filepath.Join(d.workspace(), path)
	}
	values, err := readEnvFile(path)
	if err != nil {
		d.refuse(fmt.Sprintf("its envFile, %s, cannot be read: %v", tilde.Shorten(path), err), hint)
		return nil
	}
	d.notef("It gets the variables that %s has now. prime will not read that file again.", tilde.Shorten(path))
	return values
}

// readEnvFile reads lines of NAME=value. No error quotes the file.
func readEnvFile(path string) (map[string]string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not an ordinary file") // Opening a pipe could wait for ever.
	}
	text, err := readText(path)
	if err := cmp.Or(err, checkText(text)); err != nil {
		return nil, err
	}
	values := map[string]string{}
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	for i, line := range strings.Split(lines, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		name, written, assigns := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		name = strings.TrimSpace(name)
		value, complete := envFileValue(written)
		if !assigns || !complete || !secret.IsVariableName(name) {
			return nil, fmt.Errorf("line %d is not a whole NAME=value", i+1)
		}
		values[name] = value
	}
	return values, nil
}

// envFileValue removes the quotes around a value, and a comment after it.
func envFileValue(written string) (value string, complete bool) {
	trimmed := strings.TrimSpace(written)
	var rest string
	switch {
	case strings.HasPrefix(trimmed, `'`):
		value, rest, complete = strings.Cut(trimmed[1:], `'`)
	case strings.HasPrefix(trimmed, `"`):
		quoted, err := strconv.QuotedPrefix(trimmed)
		value, _ = strconv.Unquote(quoted)
		rest, complete = trimmed[len(quoted):], err == nil
	default:
		value, _, _ = strings.Cut(written, " #")
		return strings.TrimSpace(value), true
	}
	rest = strings.TrimSpace(rest)
	return value, complete && (rest == "" || rest[0] == '#')
}
