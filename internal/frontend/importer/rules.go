package importer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/clientfile"
	"github.com/prime-mcp/prime/internal/frontend/clients"
)

// applyFileSettings gives each entry what its client says of it outside the entry.
func (f *inputFile) applyFileSettings(root gjson.Result) {
	inputs := inputDefaults(root)
	literal := f.client == clients.Codex || root.Get(literalKey).Type == gjson.True
	byProject := map[string]*ruleFiles{}
	for i := range f.entries {
		e := &f.entries[i]
		e.inputs, e.literal, e.sandboxRules = inputs, literal, root.Get("sandbox")
		if byProject[e.project] == nil {
			byProject[e.project] = f.readRuleFiles(e.project, root)
		}
		byProject[e.project].restrict(e)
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

// ruleFiles are the files in which a client may restrict a server, from the most
// general to the most particular.
type ruleFiles struct {
	// Each is cut into its members once, since it is asked about every server.
	roots      []map[string]gjson.Result
	unreadable bool
}

func (f *inputFile) readRuleFiles(project string, own gjson.Result) *ruleFiles {
	files := &ruleFiles{}
	client, _ := clients.Find(f.client)
	paths := client.RuleFiles
	if project != "" {
		for _, name := range client.ProjectRuleFiles {
			paths = append(paths, filepath.Join(project, name))
		}
	}
	for _, path := range paths {
		if path == f.path || f.path == "-" {
			continue
		}
		var root gjson.Result
		text, err := readText(path)
		if err == nil {
			root, err = clientfile.FormatOf(path).Parse(text)
		}
		if err != nil && !system.IsMissing(err) {
			files.unreadable = true
			f.notef("%s cannot be read, and may restrict these servers, so they count as switched off.", tilde.Shorten(path))
		}
		if filepath.Base(path) == clients.GeminiEnablement {
			root = gjson.Parse(fmt.Sprintf(`{"enablement": %s}`, cmp.Or(root.Raw, "{}")))
		}
		files.roots = append(files.roots, members(root))
	}
	files.roots = append(files.roots, members(own))
	return files
}

// restrict reads every client's rules in any file, as it is their shape that tells them apart.
func (files *ruleFiles) restrict(e *rawEntry) {
	e.switchedOff = e.switchedOff || files.unreadable
	for _, read := range []ruleReader{
		claudeRules("ask"), claudeRules("deny"), geminiLists, geminiPolicies, gooseRules,
		openCodeRules, openCodePolicies, zedPermissions, zedProfile,
	} {
		var rules []rule
		for _, root := range files.roots {
			rules = append(rules, read(root, e.name)...)
		}
		e.narrow(rules)
	}
}

// A ruleReader returns the rules of one kind that a file has for a server.
type ruleReader func(root map[string]gjson.Result, server string) []rule

var denyAll = rule{tool: "*", effect: deny}

// inToolName writes a server's name as clients do in the names of its tools.
func inToolName(server string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || isASCIIWord(r) {
			return r
		}
		return '_'
	}, server)
}

// claudeRules reads one of Claude Code's lists of names such as mcp__SERVER__TOOL.
// No list overrides a stricter one.
func claudeRules(list string) ruleReader {
	return func(root map[string]gjson.Result, server string) (rules []rule) {
		whole := "mcp__" + inToolName(server)
		for _, item := range root["permissions"].Get(list).Array() {
			pattern, _, _ := strings.Cut(item.Str, "(")
			if pattern == whole {
				pattern += "__*"
			}
			rules = append(rules, ruleFor(whole+"__", pattern, effectNamed(list))...)
		}
		if list == "deny" && nameSet(root["disabledMcpjsonServers"])[foldName(server)] {
			rules = append(rules, denyAll)
		}
		return rules
	}
}

// geminiLists reads the lists of servers and of tools, and what "gemini mcp disable" records.
func geminiLists(root map[string]gjson.Result, server string) (rules []rule) {
	name := foldName(server)
	allowed, excluded := nameSet(root["mcp"].Get("allowed")), nameSet(root["mcp"].Get("excluded"))
	disabled := members(root["enablement"])[name].Get("enabled").Type == gjson.False
	if disabled || excluded[name] || (len(allowed) > 0 && !allowed[name]) {
		return []rule{denyAll}
	}
	for _, item := range append(root["tools"].Get("exclude").Array(), root["excludeTools"].Array()...) {
		rules = append(rules, geminiRule(server, item.Str, deny)...)
	}
	return rules
}

// geminiRule reads mcp_SERVER_TOOL, the earlier SERVER__TOOL, and a tool's own name.
func geminiRule(server, pattern string, effect effect) []rule {
	switch {
	case strings.HasPrefix(pattern, "mcp_"):
		return ruleFor("mcp_"+inToolName(server)+"_", pattern, effect)
	case strings.Contains(pattern, "__") || strings.HasPrefix(pattern, "*"):
		return ruleFor(inToolName(server)+"__", pattern, effect)
	case pattern == "" || strings.Contains(pattern, "(") || strings.Contains(strings.ToLower(pattern), "shell"):
		return nil // Its own shell tool.
	}
	return []rule{{tool: pattern, effect: effect}}
}

// geminiPolicies reads the rules of a policy file, of which the highest priority wins.
func geminiPolicies(root map[string]gjson.Result, server string) (rules []rule) {
	policies := root["rule"].Array()
	slices.SortStableFunc(policies, func(a, b gjson.Result) int { return cmp.Compare(a.Get("priority").Num, b.Get("priority").Num) })
	for _, policy := range policies {
		effect, named, tools := effectNamed(policy.Get("decision").String()), policy.Get("mcpName").Str, policy.Get("toolName").Array()
		if policy.Get("argsPattern").Exists() || policy.Get("modes").Exists() || policy.Get("toolAnnotations").Exists() {
			if effect == allow {
				continue
			}
			effect = ask // prime cannot test the condition, so a person does.
		}
		if named != "" && len(tools) == 0 {
			tools = gjson.Parse(`["*"]`).Array()
		}
		for _, tool := range tools {
			if named == server || named == "*" {
				rules = append(rules, rule{tool: tool.Str, effect: effect, general: named == "*"})
			} else if named == "" && (tool.Str == "*" || strings.HasPrefix(tool.Str, "mcp_")) {
				rules = append(rules, geminiRule(server, tool.Str, effect)...)
			}
		}
	}
	return rules
}

// gooseRules reads permission.yaml, with names such as SERVER__TOOL.
func gooseRules(root map[string]gjson.Result, server string) (rules []rule) {
	for _, list := range []string{"ask_before", "never_allow"} {
		for _, item := range root["user"].Get(list).Array() {
			rules = append(rules, ruleFor(strings.ToLower(inToolName(server))+"__", item.Str, effectNamed(list))...)
		}
	}
	return rules
}

// openCodeRules reads names such as SERVER_TOOL, in the forms of version 1 and then of version 2.
func openCodeRules(root map[string]gjson.Result, server string) (rules []rule) {
	prefix := inToolName(server) + "_"
	if everything := root["permission"]; everything.Type == gjson.String {
		rules = ruleFor(prefix, "*", effectNamed(everything.String()))
	}
	for _, section := range []string{"permission", "tools"} {
		for pattern, value := range root[section].ForEach {
			if value.IsObject() {
				value = members(value)["*"]
			}
			if value.Exists() && value.Type != gjson.True {
				rules = append(rules, ruleFor(prefix, pattern.Str, effectNamed(value.String()))...)
			} else if section == "tools" && pattern.Str != "*" {
				rules = append(rules, ruleFor(prefix, pattern.Str, allow)...)
			}
		}
	}
	for _, item := range root["permissions"].Array() {
		effect := effectNamed(item.Get("effect").String())
		if resource := item.Get("resource").Str; effect != allow || resource == "*" || resource == "" {
			rules = append(rules, ruleFor(prefix, item.Get("action").Str, effect)...)
		}
	}
	return rules
}

// openCodePolicies only ever tighten its permissions: https://opencode.ai/docs/policies
func openCodePolicies(root map[string]gjson.Result, server string) (rules []rule) {
	mayUseServer := true
	for _, policy := range append(root["experimental"].Get("policies").Array(), root["policies"].Array()...) {
		effect, resource := effectNamed(policy.Get("effect").String()), policy.Get("resource").Str
		switch policy.Get("action").Str {
		case "mcp.use":
			if covers([]string{resource}, server) {
				mayUseServer = effect == allow
			}
		case "tool.use":
			tool, _, _ := strings.Cut(resource, ":")
			rules = append(rules, ruleFor(inToolName(server)+"_", tool, effect)...)
		}
	}
	if !mayUseServer {
		return []rule{denyAll}
	}
	return rules
}

// zedPermissions reads names such as mcp:SERVER:TOOL.
func zedPermissions(root map[string]gjson.Result, server string) (rules []rule) {
	permissions := root["agent"].Get("tool_permissions")
	if fallback := permissions.Get("default"); fallback.Exists() {
		rules = []rule{{tool: "*", effect: effectNamed(fallback.String()), general: true}}
	}
	for name, tool := range permissions.Get("tools").ForEach {
		// prime cannot test the patterns of these two, so a person does.
		if len(tool.Get("always_deny").Array())+len(tool.Get("always_confirm").Array()) > 0 {
			rules = append(rules, ruleFor("mcp:"+server+":", name.Str, ask)...)
		}
		if effect := tool.Get("default"); effect.Exists() {
			rules = append(rules, ruleFor("mcp:"+server+":", name.Str, effectNamed(effect.String()))...)
		}
	}
	return rules
}

// zedProfile reads the tools of the default profile. Only the built-in "write"
// has all servers' tools unless it is told otherwise.
func zedProfile(root map[string]gjson.Result, server string) (rules []rule) {
	name := cmp.Or(root["agent"].Get("default_profile").Str, "write")
	profile := members(root["agent"].Get("profiles"))[name]
	if all := profile.Get("enable_all_context_servers"); all.Type == gjson.False || (!all.Exists() && name != "write") {
		rules = []rule{denyAll}
	}
	for tool, enabled := range members(profile.Get("context_servers"))[server].Get("tools").ForEach {
		rules = append(rules, rule{tool: tool.Str, effect: effectNamed(enabled.String())})
	}
	return rules
}

// effectNamed reads each client's word. One that it does not know denies.
func effectNamed(word string) effect {
	switch word {
	case "allow", "true":
		return allow
	case "ask", "ask_user", "ask_before", "confirm":
		return ask
	}
	return deny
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
