package cli

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/addform"
	"github.com/prime-mcp/prime/internal/frontend/argv"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/plugins/builtin"
)

func visiblePaths(path commandPath) []commandPath {
	paths := []commandPath{path}
	for _, sub := range path.last().visibleSubcommands() {
		paths = append(paths, visiblePaths(append(slices.Clip(path), sub))...)
	}
	return paths
}

// primeInExample finds what follows "prime", up to a pipe, redirection, comment or the end of "$(".
var primeInExample = regexp.MustCompile(`(?:^|[ (])prime (.*?)(?: [|>#] |\)"|$)`)

// parseExample takes an example as far as it can go without running.
func parseExample(t *testing.T, h *host.Host, example string) (commandPath, error) {
	match := primeInExample.FindStringSubmatch(example)
	if match == nil {
		return nil, errors.New("it does not run prime")
	}
	words, err := shellquote.Split(match[1])
	if err != nil {
		return nil, err
	}
	path, words := rootCommand().walk(words)
	flags := slices.Concat(path.last().flags, globalFlags())
	if prepare := path.last().prepare; prepare != nil {
		words = prepare(flags, words)
	}
	line, err := argv.Parse(flags, words)
	if err != nil || path.last().name != "add" {
		return path, errors.Join(err, path.checkArgs(positional(line)))
	}
	form, err := addform.Parse(h, words)
	if err == nil {
		_, err = h.AddServer(t.Context(), form.Name, form.Server, &host.AddOptions{DryRun: true})
	}
	return path, err
}

func exampleHost(t *testing.T) *host.Host {
	h, err := host.New(&host.Options{AgentDir: t.TempDir(), Builtins: builtin.Infos()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Close() })
	return h
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	t.Parallel()
	h, w := exampleHost(t), primetest.New(t)
	for _, path := range visiblePaths(commandPath{rootCommand()}) {
		examples := path.last().examples
		if len(examples) == 0 {
			t.Errorf("%s has no examples", path)
		}
		w.Run(append(path.names()[1:], "--help")...).OK().WantStdout(examples...)
		for _, example := range examples {
			runs, err := parseExample(t, h, example)
			if err != nil {
				t.Errorf("%s: %v", example, err)
			} else if !slices.Contains(runs.names(), path.last().name) {
				t.Errorf("%s is no example of %s", example, path)
			}
		}
	}
}

func TestTheManualKeepsUpWithTheCommands(t *testing.T) {
	t.Parallel()
	h, w := exampleHost(t), primetest.New(t)
	manual := w.ReadFile(primetest.Root(t)+"/docs/cli.md") + w.ReadFile(primetest.Root(t)+"/docs/settings.md")
	for _, cmd := range mcpCommand().visibleSubcommands() {
		if !strings.Contains(manual, "`"+cmd.name) {
			t.Errorf("the manual lacks %s", cmd.name)
		}
	}
	for _, flag := range slices.Concat(addform.Flags(), callCommand().flags) {
		if !strings.Contains(manual, "--"+flag.Names()[0]) {
			t.Errorf("the manual lacks --%s", flag.Names()[0])
		}
	}
	for _, example := range regexp.MustCompile(`(?m)^prime mcp .*`).FindAllString(manual, -1) {
		if _, err := parseExample(t, h, example); err != nil {
			t.Errorf("%s: %v", example, err)
		}
	}
}
