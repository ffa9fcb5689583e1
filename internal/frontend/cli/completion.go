package cli

import (
	"embed"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

//go:embed shells
var shellScripts embed.FS

func completionCommand() *command {
	return &command{
		name:    "completion",
		args:    "SHELL",
		summary: "Print the completion script for bash, zsh or fish",
		details: "It completes commands, flags, connections, services, and tools from the last listing. It never connects.",
		examples: []string{
			`eval "$(prime completion bash)"   # in ~/.bashrc`,
			`eval "$(prime completion zsh)"    # in ~/.zshrc, after compinit`,
			"prime completion fish > ~/.config/fish/completions/prime.fish",
		},
		run: func(inv *invocation) error {
			script, err := shellScripts.ReadFile("shells/prime." + inv.args[0])
			if err != nil {
				return inv.path.usageError("SHELL must be bash, zsh or fish")
			}
			inv.out.printf("%s", script)
			return nil
		},
	}
}

// completeCommand is what the scripts run, with the words up to the cursor. It
// prints a candidate a line, with a tab before any description. If the word is a
// path it prints only ":files".
func completeCommand() *command {
	return &command{
		name:     "__complete",
		args:     "WORD...",
		summary:  "Complete the last word",
		examples: []string{"prime __complete -- mcp call ''"},
		hidden:   true,
		run: func(inv *invocation) error {
			word := inv.args[len(inv.args)-1]
			// A warning would land in the middle of the user's command line.
			h, err := inv.hosts.open(host.Options{Warn: func(string) {}})
			if err != nil {
				return err
			}
			candidates, files := complete(h, inv.args[:len(inv.args)-1], word)
			if files {
				inv.out.printf(":files\n")
			}
			for _, c := range candidates {
				if strings.HasPrefix(c.word, word) && c.word == termtext.Line(c.word) && c.word != ":files" {
					inv.out.printf("%s\n", strings.TrimSuffix(c.word+"\t"+termtext.Line(c.description), "\t"))
				}
			}
			return nil
		},
	}
}

type candidate struct{ word, description string }

func complete(h *host.Host, before []string, word string) (candidates []candidate, files bool) {
	path, before := rootCommand().walk(before)
	cmd := path.last()
	flags := slices.Concat(cmd.flags, globalFlags())
	if slices.Contains(before, "--") {
		return nil, true
	}
	var args []string
	for i := 0; i < len(before); i++ {
		flag := argv.Find(flags, before[i])
		if !argv.IsFlag(before[i]) {
			args = append(args, before[i])
		} else if flag != nil && argv.TakesValue(flag) && !strings.Contains(before[i], "=") {
			if i++; i == len(before) {
				placeholder, _ := argv.Describe(flag)
				return completeValue(h, placeholder, flag.Names()[0], nil)
			}
		}
	}
	name, _, hasValue := strings.Cut(word, "=")
	switch placeholders, flag := strings.Fields(cmd.args), argv.Find(flags, name); {
	case hasValue && flag != nil:
		placeholder, _ := argv.Describe(flag)
		candidates, _ = completeValue(h, placeholder, flag.Names()[0], nil)
		for i := range candidates {
			candidates[i].word = name + "=" + candidates[i].word
		}
	case strings.HasPrefix(word, "-"):
		for _, flag := range flags {
			_, usage := argv.Describe(flag)
			candidates = append(candidates, candidate{"--" + flag.Names()[0], usage})
		}
	case len(cmd.subcommands) > 0 && len(args) == 0:
		for _, sub := range cmd.visibleSubcommands() {
			candidates = append(candidates, candidate{sub.name, sub.summary})
		}
	case len(args) < len(placeholders) && !cmd.takesCommand:
		placeholder := strings.Trim(placeholders[len(args)], "[].")
		if placeholder == "NAME" && len(path) > 1 && path[len(path)-2].name == "plugin" {
			placeholder = "PLUGIN"
		}
		return completeValue(h, placeholder, cmd.name, args)
	}
	return candidates, false
}

// completeValue completes a placeholder of the flag or command called owner.
// Files that cannot be read offer nothing: the command itself will say why.
func completeValue(h *host.Host, placeholder, owner string, args []string) (candidates []candidate, files bool) {
	var words []string
	switch {
	case placeholder == "FILE", placeholder == "DIR", placeholder == "PATH":
		return nil, true
	case owner == "login":
		return append(connectionCandidates(h), serviceCandidates(h, host.StatusNotConnected)...), false
	case owner == "service":
		return serviceCandidates(h, ""), false
	case placeholder == "NAME":
		return connectionCandidates(h), false
	case placeholder == "PLUGIN":
		return pluginCandidates(h, owner), false
	case placeholder == "TOOL" && len(args) > 0:
		words = h.KnownTools(args[0])
	case placeholder == "SHELL":
		words = []string{"bash", "zsh", "fish"}
	case owner == "log-level":
		words = []string{"trace", "debug", "info", "warn", "error"}
	case placeholder == "FORMAT":
		words = []string{formatCard, formatText, formatJSON, formatHTML}
	case placeholder == "STATE":
		for _, status := range []host.Status{
			host.StatusConnected, host.StatusPending, host.StatusError, host.StatusNotConnected, host.StatusSetupRequired, host.StatusDisabled,
		} {
			words = append(words, string(status))
		}
	}
	for _, word := range words {
		candidates = append(candidates, candidate{word: word})
	}
	return candidates, false
}

func connectionCandidates(h *host.Host) (candidates []candidate) {
	connections, _ := h.Connections()
	for _, c := range connections {
		candidates = append(candidates, candidate{c.ID, string(c.Status)})
	}
	return candidates
}

func serviceCandidates(h *host.Host, status host.Status) (candidates []candidate) {
	for query := (host.ServiceQuery{Status: status, Limit: 200}); ; {
		page, err := h.Services(query)
		if err != nil {
			return candidates
		}
		for _, service := range page.Services {
			if service.Source == host.SourceCatalog {
				candidates = append(candidates, candidate{service.ID, service.Label})
			}
		}
		if page.NextCursor == nil {
			return candidates
		}
		query.Cursor = *page.NextCursor
	}
}

// pluginCandidates offers the kind that a flag names, or to a command the installed ones.
func pluginCandidates(h *host.Host, owner string) (candidates []candidate) {
	plugins, _ := h.Plugins()
	for _, plugin := range plugins {
		if plugin.Kind == owner || !plugin.Builtin && owner != "transport" && owner != "auth" {
			candidates = append(candidates, candidate{plugin.Name, plugin.Description})
		}
	}
	return candidates
}
