package tui

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/addform"
)

// redacted is the word that [host.Server.Redacted] puts in place of a secret.
const redacted = "REDACTED"

// noTools stands for an empty allow-list, since an empty line stands for none.
const noTools = "(none)"

var errRedacted = errors.New("a secret is hidden here; type it again in place of [" + redacted + "], or remove it")

// settingsOf returns the lines for a redacted server. An account of a service
// has no endpoint, and so gets only those that narrow it.
func settingsOf(server host.Server) (settings []setting) {
	if server.URL != "" {
		settings = remoteSettings(server)
	}
	if server.Command != "" {
		settings = localSettings(server)
	}
	return append(settings, policySettings(server)...)
}

func remoteSettings(server host.Server) []setting {
	return []setting{
		textSetting("URL", "A login or a verification holds only for the URL that it was made at.",
			server, func(s *host.Server) *string { return &s.URL }),
		textSetting("Token variable", "The name of the variable that holds a bearer token, not the token.",
			server, func(s *host.Server) *string { return &s.BearerTokenEnvVar }),
		headersSetting(server),
	}
}

func localSettings(server host.Server) []setting {
	return []setting{
		commandSetting(server),
		textSetting("Directory", "Where the command runs. If this is empty, it runs where its caller does.",
			server, func(s *host.Server) *string { return &s.Cwd }),
		envSetting(server),
		switchSetting("Keep alive", "With yes, commands share one running copy of the server.",
			server, func(s *host.Server) *bool { return &s.KeepAlive }),
	}
}

func policySettings(server host.Server) []setting {
	return []setting{
		toolsSetting("Allowed tools", "Names with commas between; * matches any text. An empty line allows all, and "+noTools+" allows none.",
			server, func(s *host.Server) *[]string { return &s.EnabledTools }),
		toolsSetting("Excluded tools", "Names with commas between; * matches any text.",
			server, func(s *host.Server) *[]string { return &s.DisabledTools }),
		switchSetting("Read-only", "With yes, only the tools that the server marks read-only can be called.",
			server, func(s *host.Server) *bool { return &s.ReadOnly }),
		timeoutSetting("Startup timeout", server, func(s *host.Server) *int64 { return &s.StartupTimeoutMs }),
		timeoutSetting("Call timeout", server, func(s *host.Server) *int64 { return &s.CallTimeoutMs }),
		switchSetting("Ask before writes", "With yes, each call of a tool that is not read-only needs your approval.",
			server, func(s *host.Server) *bool { return &s.AskWrites }),
		switchSetting("Pinned", "With yes, a new or changed tool is held back until you have reviewed it.",
			server, func(s *host.Server) *bool { return &s.Pinned }),
	}
}

func textSetting(label, help string, server host.Server, field func(*host.Server) *string) setting {
	return setting{label, help, *field(&server), func(s *host.Server, text string) error {
		if strings.Contains(text, redacted) {
			return errRedacted
		}
		*field(s) = text
		return nil
	}}
}

func switchSetting(label, help string, server host.Server, field func(*host.Server) *bool) setting {
	shown := "no"
	if *field(&server) {
		shown = "yes"
	}
	return setting{label, help, shown, func(s *host.Server, text string) error {
		switch strings.ToLower(text) {
		case "y", "yes":
			*field(s) = true
		case "n", "no", "":
			*field(s) = false
		default:
			return errors.New("write yes or no")
		}
		return nil
	}}
}

func timeoutSetting(label string, server host.Server, field func(*host.Server) *int64) setting {
	shown := ""
	if ms := *field(&server); ms != 0 {
		shown = strconv.FormatInt(ms, 10)
	}
	return setting{label, "In milliseconds. An empty line means the default.", shown, func(s *host.Server, text string) error {
		ms, err := strconv.ParseInt(text, 10, 64)
		if text != "" && (err != nil || ms <= 0) {
			return errors.New("write a number of milliseconds")
		}
		*field(s) = ms
		return nil
	}}
}

func toolsSetting(label, help string, server host.Server, field func(*host.Server) *[]string) setting {
	names := *field(&server)
	shown := strings.Join(names, ", ")
	if names != nil && len(names) == 0 {
		shown = noTools
	}
	return setting{label, help, shown, func(s *host.Server, text string) error {
		*field(s) = nil
		if text != "" {
			*field(s) = slices.DeleteFunc(addform.ToolNames(text), func(name string) bool { return name == noTools })
		}
		return nil
	}}
}

func commandSetting(server host.Server) setting {
	shown := system.ShellJoin(append([]string{server.Command}, server.Args...))
	const help = "The program and its arguments. Quotes work as in a shell, but no shell runs it."
	return setting{"Command", help, shown, func(s *host.Server, text string) error {
		words, err := readWords(text)
		switch {
		case err != nil:
			return err
		case len(words) == 0:
			return errors.New("name a program")
		case strings.Contains(strings.Join(words, " "), redacted):
			return errRedacted
		case oneLine(shown) != shown:
			return errors.New(`one line cannot hold its line breaks; change it with "` + program.Command("set") + `"`)
		}
		s.Command, s.Args = words[0], words[1:]
		if len(s.Expand.Args) > 0 {
			s.MarkTemplates()
		}
		return nil
	}}
}

func envSetting(server host.Server) setting {
	shown := map[string]string{}
	for name, ref := range server.Env {
		shown[name] = ref.Value
		if ref.Env != "" {
			shown[name] = "$" + ref.Env
		}
	}
	const help = "NAME=text gives a plain value. NAME=$VARIABLE gives one of your variables or stored keys."
	return pairsSetting("Environment", help, shown, func(s *host.Server, name string, ref *host.EnvRef) {
		delete(s.Env, name)
		if ref != nil {
			s.Env = with(s.Env, name, *ref)
		}
	})
}

func headersSetting(server host.Server) setting {
	shown := map[string]string{}
	maps.Copy(shown, server.Headers)
	for name, variable := range server.HeadersFromEnv {
		shown[name] = "$" + variable
	}
	const help = "NAME=text sends a plain value. NAME=$VARIABLE sends one of your variables or stored keys."
	return pairsSetting("Headers", help, shown, func(s *host.Server, name string, ref *host.EnvRef) {
		delete(s.Headers, name)
		delete(s.HeadersFromEnv, name)
		switch {
		case ref == nil:
		case ref.Env != "":
			s.HeadersFromEnv = with(s.HeadersFromEnv, name, ref.Env)
		default:
			s.Headers = with(s.Headers, name, ref.Value)
		}
	})
}

// pairsSetting is a line of NAME=VALUE words. It calls set for each pair that
// the user changed, with nil for one that they removed. So the other pairs keep
// what the line cannot show, such as a default or a secret.
func pairsSetting(label, help string, shown map[string]string, set func(*host.Server, string, *host.EnvRef)) setting {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		shown[name] = oneLine(shown[name])
		value := shown[name]
		if strings.ContainsAny(value, ` '"\`) {
			value = termtext.ShellJoin(value)
		}
		words = append(words, name+"="+value)
	}
	return setting{label, help, strings.Join(words, " "), func(s *host.Server, text string) error {
		words, err := readWords(text)
		if err != nil {
			return err
		}
		removed := maps.Clone(shown)
		for _, word := range words {
			name, value, ok := strings.Cut(word, "=")
			delete(removed, name)
			before, existed := shown[name]
			switch {
			case !ok || name == "":
				return errors.New("write NAME=text or NAME=$VARIABLE, with spaces between")
			case existed && value == before:
			case strings.Contains(value, redacted):
				return errRedacted
			case strings.HasPrefix(value, "$"):
				set(s, name, &host.EnvRef{Env: strings.Trim(value[1:], "{}")})
			default:
				set(s, name, &host.EnvRef{Value: value})
			}
		}
		for name := range removed {
			set(s, name, nil)
		}
		return nil
	}}
}

func with[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}
