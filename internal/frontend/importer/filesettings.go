package importer

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/clients"
)

// applyFileSettings gives each entry what its client says of it outside the entry.
func (f *inputFile) applyFileSettings(root gjson.Result) {
	inputs := inputDefaults(root)
	literal := f.client == clients.Codex || root.Get(literalKey).Type == gjson.True
	allowed, excluded := nameSet(root.Get("mcp.allowed")), nameSet(root.Get("mcp.excluded"))
	denied := deniedPatterns(root)
	for i := range f.entries {
		e := &f.entries[i]
		e.inputs, e.literal = inputs, literal
		name := foldName(e.name)
		if excluded[name] || len(allowed) > 0 && !allowed[name] {
			e.switchedOff = true
		}
		e.deny(denied)
	}
	if f.client == clients.Gemini {
		f.applyGeminiEnablement()
	}
}

func inputDefaults(root gjson.Result) map[string]string {
	defaults := map[string]string{}
	for _, input := range append(root.Get("inputs").Array(), root.Get("mcp.inputs").Array()...) {
		value := input.Get("default")
		if isScalar(value) && !input.Get("password").Bool() {
			defaults[input.Get("id").Str] = scalarText(value)
		}
	}
	return defaults
}

// applyGeminiEnablement reads the file in which "gemini mcp disable" records its work.
func (f *inputFile) applyGeminiEnablement() {
	path := filepath.Join(clients.GeminiDir(), "mcp-server-enablement.json")
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) || !filepath.IsAbs(path) {
		return
	}
	var root gjson.Result
	if err == nil {
		root, err = parseJSON(text)
	}
	if err != nil {
		// Gemini CLI does the same.
		f.note = tilde.Shorten(path) + " cannot be read, so every server counts as switched off."
	}
	states := members(root)
	for i, e := range f.entries {
		if err != nil || states[foldName(e.name)].Get("enabled").Type == gjson.False {
			f.entries[i].switchedOff = true
		}
	}
}

// deniedPatterns returns the patterns of the tools that OpenCode switches off.
// It calls a server's tool SERVER_TOOL.
func deniedPatterns(root gjson.Result) (patterns []string) {
	for _, section := range []string{"tools", "permission"} {
		for pattern, rule := range root.Get(section).ForEach {
			if pattern.Str != "" && (rule.Type == gjson.False || rule.Str == "deny") {
				patterns = append(patterns, strings.ReplaceAll(pattern.Str, "?", "*"))
			}
		}
	}
	return patterns
}

// deny applies OpenCode's patterns. One that covers all of a server's tools
// switches the server off.
func (e *rawEntry) deny(patterns []string) {
	prefix := e.name + "_"
	for _, pattern := range patterns {
		tool, isOwn := strings.CutPrefix(pattern, prefix)
		start, end, isGlob := strings.Cut(pattern, "*")
		switch {
		case isOwn && tool != "*":
			e.deniedTools = append(e.deniedTools, tool)
		case isGlob && strings.HasPrefix(prefix, start) && strings.Trim(end, "_*") != "":
			e.deniedTools = append(e.deniedTools, "*"+strings.TrimPrefix(end, "_"))
		case isGlob && strings.HasPrefix(prefix, start):
			e.switchedOff = true
		}
	}
}

func nameSet(list gjson.Result) map[string]bool {
	set := map[string]bool{}
	for _, item := range list.Array() {
		set[foldName(item.Str)] = true
	}
	return set
}

// foldName writes a server's name as Gemini CLI compares it.
func foldName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
