package resolve

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/system"
)

// ProfileVariable names the profile of a caller that chooses none itself.
const ProfileVariable = "PRIME_MCP_PROFILE"

// ProfilesKey is the member of profiles.json that holds the profiles, by name.
const ProfilesKey = "profiles"

// A Profile narrows what a caller can see and do. In its lists, * matches any run of characters.
type Profile struct {
	Name string `json:"name,omitempty"`
	// Only, unless it is nil, are the connections to keep. Except are those to leave out.
	Only   []string `json:"only,omitzero"`
	Except []string `json:"except,omitempty"`
	// Dirs are where the profile applies to a caller that chooses none.
	Dirs []string `json:"dirs,omitempty"`
	// ReadOnly and AskWrites are as in an entry, for every connection.
	ReadOnly  bool `json:"readOnly,omitempty"`
	AskWrites bool `json:"askWrites,omitempty"`
	// DisabledTools are each written as CONNECTION/TOOL.
	DisabledTools []string `json:"disabledTools,omitempty"`
}

// Shows reports whether the profile lets a caller see a connection.
func (p *Profile) Shows(id string) bool {
	return (p.Only == nil || anyMatches(p.Only, id)) && !anyMatches(p.Except, id)
}

// EntryFor returns the profile's rules for one connection, as an entry that narrows it.
func (p *Profile) EntryFor(id string) Entry {
	e := Entry{ReadOnly: p.ReadOnly, AskWrites: p.AskWrites}
	for _, rule := range p.DisabledTools {
		if connection, tool, _ := strings.Cut(rule, "/"); matches(connection, id) {
			e.DisabledTools = append(e.DisabledTools, tool)
		}
	}
	return e
}

// Validate refuses a rule that could not be applied.
func (p *Profile) Validate() error {
	for _, rule := range slices.Concat(p.Only, p.Except) {
		if strings.Contains(rule, ",") {
			return fmt.Errorf("%q must be written as one item for each connection", rule)
		}
	}
	for _, rule := range p.DisabledTools {
		if connection, tool, _ := strings.Cut(rule, "/"); connection == "" || tool == "" {
			return fmt.Errorf("the disabled tool %q must be written as CONNECTION/TOOL", rule)
		}
	}
	for _, dir := range p.Dirs {
		if !filepath.IsAbs(expandHome(dir)) {
			return fmt.Errorf("the directory %q must be an absolute path, or begin with ~/", dir)
		}
		// cmd.exe and PowerShell 5.1 hand over "C:\My Work\" as C:\My Work".
		if system.HasCmd && strings.Contains(dir, `"`) {
			return fmt.Errorf("the directory %q has a quote in it; leave out the backslash before the closing quote", dir)
		}
		if strings.Contains(dir, "*") {
			return fmt.Errorf("the directory %q cannot be a pattern; a profile also applies below its directory", dir)
		}
	}
	return nil
}

// Covers reports whether dir, a real path, is one of the profile's directories.
func (p *Profile) Covers(dir string) bool {
	return slices.ContainsFunc(p.Dirs, func(own string) bool { return RealPath(filepath.Clean(expandHome(own))) == dir })
}

// MissingDirs returns those of the profile's directories that have moved or gone.
func (p *Profile) MissingDirs() []string {
	return slices.DeleteFunc(slices.Clone(p.Dirs), func(dir string) bool { return exists(expandHome(dir)) })
}

// ParseProfiles reads profiles.json. A member that it does not know is an error,
// since that may be a misspelt guard.
func ParseProfiles(doc *jsonfile.Document) ([]Profile, error) {
	for _, key := range doc.Keys() {
		if key != ProfilesKey && key != "version" {
			return nil, fmt.Errorf("unknown field %q", key)
		}
	}
	if !doc.IsObjectOrAbsent(ProfilesKey) {
		return nil, fmt.Errorf("%s must be a JSON object", ProfilesKey)
	}
	seen := map[string]bool{}
	for name := range gjson.ParseBytes(doc.Get(ProfilesKey)).ForEach {
		if seen[name.Str] {
			return nil, fmt.Errorf("the profile %s is there twice", name.Str)
		}
		seen[name.Str] = true
	}
	profiles := []Profile{}
	for _, name := range slices.Sorted(slices.Values(doc.Keys(ProfilesKey))) {
		var p Profile
		decoder := json.NewDecoder(bytes.NewReader(doc.Get(ProfilesKey, name)))
		decoder.DisallowUnknownFields()
		if err := cmp.Or(decoder.Decode(&p), p.Validate()); err != nil {
			return nil, fmt.Errorf("profile %s: %s", name, strings.TrimPrefix(err.Error(), "json: "))
		}
		p.Name = name
		profiles = append(profiles, p)
	}
	return profiles, nil
}

// parsedProfiles are kept until the file changes.
type parsedProfiles struct {
	doc      *jsonfile.Document
	profiles []Profile
	err      error
}

// Profiles returns the user's profiles, by name. The caller must not change them.
func (v *View) Profiles() ([]Profile, error) {
	v = v.User()
	doc, err := v.Files.Read(v.Store.Profiles)
	if err != nil {
		return nil, err
	}
	parsed := v.profiles.Load()
	if parsed == nil || parsed.doc != doc {
		parsed = &parsedProfiles{doc: doc}
		parsed.profiles, err = ParseProfiles(doc)
		// A blank file reads as an empty one, but here it would lift every guard.
		if _, statErr := os.Lstat(v.Store.Profiles.Path); statErr == nil && len(doc.Keys()) == 0 {
			err = errors.New("the file is empty, or is a link to nothing")
		}
		if err != nil {
			parsed.err = failure.New(failure.InvalidSettings, "%s: %v", v.Store.Profiles.Path, err).
				WithRemedy(failure.EditSettings, "Fix that file, or delete it to have no profiles. It has not been changed.")
		}
		v.profiles.Store(parsed)
	}
	return parsed.profiles, parsed.err
}

// ActiveProfile returns the caller's profile. One with no name narrows nothing.
func (v *View) ActiveProfile() (*Profile, error) { return v.User().activeProfile() }

func (v *View) findProfile() (*Profile, error) {
	profiles, err := v.Profiles()
	if err != nil {
		return nil, err
	}
	if name := cmp.Or(v.Profile, v.Getenv(ProfileVariable)); name != "" {
		var names []string
		for _, p := range profiles {
			if p.Name == name {
				return &p, nil
			}
			names = append(names, p.Name)
		}
		return nil, failure.New(failure.Usage, "there is no profile %q", name).
			WithHint(`Run "%s" to see yours.`, program.Command("profile", "list")).Suggest(name, names)
	}
	if !slices.ContainsFunc(profiles, func(p Profile) bool { return len(p.Dirs) > 0 }) {
		return &Profile{}, nil
	}
	if v.WorkingDir() == "" {
		return nil, failure.New(failure.Usage, "the working directory is gone, so its profile cannot be told").WithHint("Change to one that exists.")
	}
	for dir := range Upwards(RealPath(v.WorkingDir())) {
		here := slices.DeleteFunc(slices.Clone(profiles), func(p Profile) bool { return !p.Covers(dir) })
		if len(here) > 1 {
			return nil, failure.New(failure.InvalidSettings, "%s: the profiles %s and %s both apply in %s", v.Store.Profiles.Path, here[0].Name, here[1].Name, dir).
				WithRemedy(failure.EditSettings, "Take that directory out of one of them.")
		}
		if len(here) == 1 {
			return &here[0], nil
		}
	}
	return &Profile{}, nil
}
