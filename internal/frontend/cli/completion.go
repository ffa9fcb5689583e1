package cli

import (
	"embed"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/addform"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

//go:embed shells
var shellScripts embed.FS

func completionCommand() *command {
	return &command{
		name:    "completion",
		args:    "SHELL",
		summary: "Print the completion script for bash, zsh or fish",
		details: "It completes commands, flags, connections and services. It takes tools and their arguments from stored listings, and never connects.",
		examples: []string{
			`eval "$(prime completion bash)"   # in ~/.bashrc`,
			`eval "$(prime completion zsh)"    # in ~/.zshrc, after compinit`,
			"prime completion fish > ~/.config/fish/completions/prime.fish",
		},
		run: func(inv *invocation) error {
			script, err := shellScripts.ReadFile("shells/prime." + inv.args[0])
			if err != nil {
				return usagef("SHELL must be bash, zsh or fish")
			}
			inv.out.printf("%s", strings.ReplaceAll(string(script), program.UsualName, program.Name()))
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

// complete returns what could follow the words before the cursor, or reports that word is a path.
func complete(h *host.Host, before []string, word string) (candidates []candidate, files bool) {
	path, before := rootCommand().walk(before)
	cmd := path.last()
	flags := slices.Concat(cmd.flags, globalFlags())
	if slices.Contains(before, "--") {
		return nil, true
	}
	args, open := splitTyped(flags, before)
	name, _, hasValue := strings.Cut(word, "=")
	placeholders := strings.Fields(cmd.args)
	switch {
	case open != nil:
		return completeFlag(h, open)
	case hasValue && argv.Find(flags, name) != nil:
		candidates, _ = completeFlag(h, argv.Find(flags, name))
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
	case cmd.name == "call" && len(args) >= 2:
		candidates = argumentCandidates(h, args, word)
	case cmd.name == "add", cmd.name == "skill" && len(args) > 0:
		// A new name, or one that only the server knows.
	case len(args) < len(placeholders), strings.HasSuffix(cmd.args, "..."):
		placeholder := strings.Trim(placeholders[min(len(args), len(placeholders)-1)], "[].")
		return completeValue(h, placeholder, cmd.name, args)
	}
	return candidates, false
}

// splitTyped returns the arguments among words, and the last flag if it still lacks its value.
func splitTyped(flags []urfave.Flag, words []string) (args []string, open urfave.Flag) {
	for _, word := range words {
		switch {
		case open != nil:
			open = nil
		case !argv.IsFlag(word):
			args = append(args, word)
		case !strings.Contains(word, "="):
			if flag := argv.Find(flags, word); flag != nil && argv.TakesValue(flag) {
				open = flag
			}
		}
	}
	return args, open
}

func completeFlag(h *host.Host, flag urfave.Flag) (candidates []candidate, files bool) {
	placeholder, _ := argv.Describe(flag)
	return completeValue(h, placeholder, flag.Names()[0], nil)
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
		return toolCandidates(h, args[0]), false
	case placeholder == "VARIABLE":
		secrets, _ := h.Secrets()
		for _, secret := range secrets {
			words = append(words, secret.Name)
		}
	case strings.Contains(placeholder, "|"):
		words = strings.Split(placeholder, "|")
	case placeholder == "SHELL":
		words = []string{"bash", "zsh", "fish"}
	case owner == "log-level":
		words = []string{"trace", "debug", "info", "warn", "error"}
	case placeholder == "FORMAT":
		words = formatNames()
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
	services, _ := addform.Services(h, host.ServiceQuery{Status: status})
	for _, service := range services {
		if service.Source == host.SourceCatalog {
			candidates = append(candidates, candidate{service.ID, service.Label})
		}
	}
	return candidates
}

// pluginCandidates offers the kind that a flag names, or to a command the installed ones.
func pluginCandidates(h *host.Host, owner string) (candidates []candidate) {
	plugins, _ := h.Plugins()
	for _, plugin := range plugins {
		if plugin.Kind == owner || (!plugin.Builtin && owner != "transport" && owner != "auth") {
			candidates = append(candidates, candidate{plugin.Name, plugin.Description})
		}
	}
	return candidates
}
