package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/clientfile"
	"github.com/prime-mcp/prime/internal/frontend/clients"
)

// An Input is the text of some clients' servers, read once.
type Input struct{ files []inputFile }

type inputFile struct {
	source
	entries []rawEntry
	// note is something that the user should know of the file.
	note string
	// err never quotes the file, which may hold secrets.
	err error
}

func (f *inputFile) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !strings.Contains(f.note, note) {
		f.note = strings.TrimSpace(f.note + " " + note)
	}
}

// A rawEntry is one server as its client has it.
type rawEntry struct {
	source
	name   string
	fields gjson.Result
	// at is the path of the entry in its file.
	at []string
	// inputs are the defaults of VS Code's prompts, by id.
	inputs map[string]string
	// sandboxRules are those at the top of VS Code's file.
	sandboxRules gjson.Result
	// fromShell is set for a command line, in which a shell would expand $NAME.
	// literal is set if the client expands nothing.
	fromShell, literal bool
	restrictions
}

// Find reads every client's user-level file. The plan reports one that cannot be read.
func Find() *Input { return find(clients.All(), false) }

// FindAll is [Find] for some clients, with the servers that their files keep for single projects.
func FindAll(known []clients.Client) *Input { return find(known, true) }

func find(known []clients.Client, everyProject bool) *Input {
	in := &Input{}
	for _, c := range known {
		for _, path := range c.Files {
			if _, err := os.Stat(path); !system.IsMissing(err) {
				in.files = append(in.files, source{client: c.Name, path: path, userLevel: true, everyProject: everyProject}.read())
			}
		}
	}
	return in
}

// Open reads one file, which may be a project's.
func Open(path string) (*Input, error) {
	expanded, _ := tilde.Expand(path) // With no home directory, ~ names no file.
	absolute, err := filepath.Abs(expanded)
	if err != nil {
		return nil, err
	}
	return onlyFile(namedFile(absolute).read(), tilde.Shorten(absolute))
}

// Paste reads what a server's instructions tell people to copy: a client's
// file, a part of one, or a command such as "claude mcp add".
func Paste(text string) (*Input, error) {
	return onlyFile(source{path: "-", named: true}.parse([]byte(text)), "the pasted text")
}

// IsSnippet reports whether text is for [Paste], and not the words of "add".
func IsSnippet(text string) bool {
	unfenced := withoutMarkup([]byte(text))
	line := firstLine(unfenced)
	afterName, _ := bytes.CutPrefix(line, []byte(`"`))
	_, afterName, _ = bytes.Cut(afterName, []byte(`"`))
	isMember := bytes.HasPrefix(line, []byte(`"`)) && bytes.HasPrefix(bytes.TrimSpace(afterName), []byte(":"))
	return bytes.HasPrefix(line, []byte("{")) || isMember || hasCodexTable(unfenced) || isAddCommand(string(line)) || isInstallLink(string(line))
}

func onlyFile(file inputFile, label string) (*Input, error) {
	if file.err != nil {
		return nil, &host.Error{Code: host.CodeInvalidSettings, Message: fmt.Sprintf("%s: %v", label, file.err), Hint: "Nothing was imported."}
	}
	return &Input{files: []inputFile{file}}, nil
}

func (s source) read() inputFile {
	var err error
	if s.file, err = clientfile.Read(s.path); err != nil {
		return inputFile{source: s, err: err}
	}
	return s.parse(s.file.Text)
}

func (s source) parse(text []byte) inputFile {
	file := inputFile{source: s}
	if file.err = checkText(text); file.err != nil {
		return file
	}
	text = withoutMarkup(text)
	firstWord, _, _ := strings.Cut(string(firstLine(text)), " ")
	var root gjson.Result
	switch {
	case s.named && len(bytes.TrimSpace(text)) == 0:
		file.err = errors.New("it is empty")
	case isOwnName(firstWord):
		file.err = errors.New("it is a command for prime itself; run it as it is")
	case isAddCommand(string(firstLine(text))):
		file.entries, file.err = s.readCommands(string(text))
		return file
	case isInstallLink(string(firstLine(text))):
		file.entries, file.err = s.readLink(string(firstLine(text)))
		return file
	case s.path == "-" && isLauncher(firstWord):
		file.err = errors.New(`it is a server's own command; save it with "` + program.Command("add", "NAME", "--", "COMMAND") + `"`)
	case clientfile.FormatOf(s.path) == clientfile.TOML || hasCodexTable(text):
		file.client = clients.Codex
		root, file.err = clientfile.TOML.Parse(text)
	case clientfile.FormatOf(s.path) == clientfile.YAML || isYAML(text):
		root, file.err = clientfile.YAML.Parse(text)
	default:
		root, file.err = parseJSON(text)
	}
	if file.err == nil {
		file.err = file.findEntries(root)
	}
	return file
}

// isLauncher recognises the programs with which instructions most often start a server.
func isLauncher(word string) bool {
	return slices.Contains([]string{"npx", "bunx", "uvx", "uv", "pipx", "docker", "node", "python", "python3"}, word)
}

// sections are where clients keep their servers. Editors allow a setting's dotted
// name in place of nested objects.
var sections = [][]string{
	{"mcpServers"}, {"servers"}, {"mcp", "servers"}, {"mcp_servers"}, {"context_servers"}, {"powers", "mcpServers"},
	{"mcp.servers"}, {"amp.mcpServers"}, {"customizations", "vscode", "mcp", "servers"},
}

// findEntries looks in every place where some client keeps its servers.
func (f *inputFile) findEntries(root gjson.Result) error {
	// A project's own servers come first, as they do in Claude Code.
	f.findProjectEntries(root.Get("projects"))
	found := len(f.entries) > 0 || f.note != ""
	for _, path := range sections {
		servers := rawjson.View(clientfile.Get(root, path...))
		if servers.Type != gjson.Null && !servers.IsObject() {
			return fmt.Errorf("%s must be an object with a member for each server", strings.Join(path, "."))
		}
		if path[0] == "context_servers" && servers.Exists() {
			f.client = cmp.Or(f.client, clients.Zed)
		}
		found = found || servers.Exists()
		f.entries = append(f.entries, f.source.entries(members(servers), path...)...)
	}
	// Other clients have other things under this name.
	if extensions := root.Get("extensions"); f.client == clients.Goose || extensions.Get("@values.#(type)").Exists() {
		f.client = clients.Goose
		f.entries = append(f.entries, f.source.entries(members(extensions), "extensions")...)
	}
	// OpenCode keeps its servers under mcp, where other clients keep settings.
	if servers := serverMembers(root.Get("mcp")); len(servers) > 0 && !isServer(root.Get("mcp")) {
		f.client = cmp.Or(f.client, clients.OpenCode)
		f.entries = append(f.entries, f.source.entries(servers, "mcp")...)
	}
	found = found || len(f.entries) > 0 || f.client == clients.OpenCode && root.Get("mcp").Exists()
	if !found && f.named {
		if err := f.findBareEntries(root); err != nil {
			return err
		}
	}
	f.applyFileSettings(root)
	return nil
}

// findBareEntries reads servers that are in no section.
func (f *inputFile) findBareEntries(root gjson.Result) error {
	servers := serverMembers(root)
	name := root.Get("name").Str
	switch {
	case isServer(root) && name != "":
		servers = map[string]gjson.Result{name: root}
	case len(servers) > 0:
	case isServer(root):
		return errors.New(`the server has no name; put "NAME": before its opening brace`)
	default:
		return errors.New("it has no mcpServers, servers, mcp_servers, context_servers or mcp section, and is not a server")
	}
	f.entries = f.source.entries(servers)
	return nil
}

func isServer(value gjson.Result) bool {
	fields := members(value)
	command := fields["command"]
	hasCommand := command.Type == gjson.String || command.IsArray() || command.Get("path").Exists()
	return hasCommand || fields["url"].Str != "" || fields["serverUrl"].Str != "" || fields["httpUrl"].Str != ""
}

func serverMembers(object gjson.Result) map[string]gjson.Result {
	servers := members(object)
	maps.DeleteFunc(servers, func(_ string, value gjson.Result) bool { return !isServer(value) })
	return servers
}

// entries takes the servers of the section at that path.
func (s source) entries(servers map[string]gjson.Result, section ...string) (entries []rawEntry) {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		entries = append(entries, rawEntry{source: s, name: name, fields: servers[name], at: append(slices.Clip(section), name)})
	}
	return entries
}

// findProjectEntries takes the servers that Claude Code keeps for single projects:
// all, or if the file was named those of the current one. It notes those left behind.
func (f *inputFile) findProjectEntries(projects gjson.Result) {
	byDir := members(projects)
	maps.DeleteFunc(byDir, func(_ string, project gjson.Result) bool { return len(members(project.Get("mcpServers"))) == 0 })
	current, _ := os.Getwd()
	for !byDir[filepath.ToSlash(current)].Exists() && current != filepath.Dir(current) {
		current = filepath.Dir(current)
	}
	var left, gone []string
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		_, err := os.Stat(dir)
		switch {
		case f.everyProject && (err != nil || !filepath.IsAbs(dir)):
			gone = append(gone, tilde.Shorten(dir))
		case f.everyProject || (f.named && dir == filepath.ToSlash(current)):
			inProject := f.source
			inProject.project = filepath.FromSlash(dir)
			disabled := nameSet(byDir[dir].Get("disabledMcpServers"))
			for _, e := range inProject.entries(members(byDir[dir].Get("mcpServers")), "projects", dir, "mcpServers") {
				e.switchedOff = disabled[foldName(e.name)]
				f.entries = append(f.entries, e)
			}
		default:
			left = append(left, tilde.Shorten(dir))
		}
	}
	if len(left) > 0 {
		f.notef(`It also has servers meant for one project only (%s). To take those, run "%s %s" in that project.`,
			strings.Join(left, ", "), program.Command("import"), tilde.Shorten(f.path))
	}
	if len(gone) > 0 {
		f.notef("It also has servers for projects that are gone: %s.", strings.Join(gone, ", "))
	}
}

// members returns an object's members. Of two with one name the last counts,
// as it does for the clients that are written in JavaScript.
func members(object gjson.Result) map[string]gjson.Result {
	byName := map[string]gjson.Result{}
	if object.IsObject() {
		for name, value := range object.ForEach {
			byName[name.Str] = value
		}
	}
	return byName
}
