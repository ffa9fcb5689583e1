package importer

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/url"
	"strings"
)

// isInstallLink recognises the address behind an "Add to Cursor" or "Install in VS Code" button.
func isInstallLink(line string) bool {
	address, query, _ := strings.Cut(line, "?")
	return query != "" && !strings.ContainsAny(address, ` "`) && (strings.HasSuffix(address, "mcp/install") || strings.HasSuffix(address, "/install-mcp"))
}

// readLink takes the entry out of an install link. It fetches nothing.
func (s source) readLink(link string) ([]rawEntry, error) {
	_, query, _ := strings.Cut(link, "?")
	values, _ := url.ParseQuery(query) // VS Code's own form has no names.
	config := values.Get("config")
	if config == "" {
		config, _ = url.PathUnescape(query)
	}
	if decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.ReplaceAll(config, " ", "+"), "=")); err == nil {
		config = string(decoded)
	}
	fields, err := parseJSON([]byte(config))
	name := cmp.Or(values.Get("name"), fields.Get("name").Str)
	if err != nil || name == "" || !isServer(fields) {
		return nil, errors.New("the link does not hold a server and its name")
	}
	return []rawEntry{{source: s, name: name, fields: fields}}, nil
}
