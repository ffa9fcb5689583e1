// Package secretstore keeps the values of variables that are not in the
// environment, or the commands that print them.
package secretstore

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
)

const (
	maxValueBytes = 64 << 10
	secretsKey    = "secrets"
)

// A Secret has either a value or a command.
type Secret struct {
	Value   string   `json:"value,omitempty"`
	Command []string `json:"command,omitempty"`
	// WithServer is set if it came with a server, and so goes with the last that names it.
	WithServer bool `json:"withServer,omitempty"`
}

// A Store is the secrets of one agent directory.
type Store struct{ File store.Versioned }

// Open returns the secrets in s. It touches nothing.
func Open(s *store.Store) Store {
	return Store{store.OwnFile(s.Path("secrets.json"))}
}

// Get returns the secret of that name, or nil.
func (s Store) Get(files *store.Snapshot, name string) (*Secret, error) {
	doc, err := s.read(files)
	if err != nil {
		return nil, err
	}
	raw := doc.Get(secretsKey, name)
	if raw == nil {
		return nil, nil
	}
	var stored Secret
	if json.Unmarshal(raw, &stored) != nil || (stored.Value == "") == (len(stored.Command) == 0) {
		return nil, failure.New(failure.InvalidSettings, "%s: the entry for %s is damaged", s.File.Path, name).
			WithRemedy(failure.StoreSecret, `Run "%s" to store it again.`, program.Command("secret", "set", name)).
			WithVariables(name)
	}
	return &stored, nil
}

// Names returns the names of the secrets, sorted.
func (s Store) Names(files *store.Snapshot) ([]string, error) {
	doc, err := s.read(files)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(slices.Values(doc.Keys(secretsKey))), nil
}

// Set stores a secret, in place of any other of that name.
func (s Store) Set(ctx context.Context, name string, value Secret) error {
	if err := check(name, value); err != nil {
		return err
	}
	return s.update(ctx, func(doc *jsonfile.Document) error { return store.Set(doc, value, secretsKey, name) })
}

// Add stores the values that come with new servers, with one write. If any name
// already holds something else, it stores none.
func (s Store) Add(ctx context.Context, values map[string]string) error {
	names := slices.Sorted(maps.Keys(values))
	for _, name := range names {
		if err := check(name, Secret{Value: values[name]}); err != nil {
			return err
		}
	}
	return s.update(ctx, func(doc *jsonfile.Document) error {
		var added []string
		var encoded []json.RawMessage
		for _, name := range names {
			switch raw := doc.Get(secretsKey, name); {
			case raw == nil:
				raw, _ = json.Marshal(Secret{Value: values[name], WithServer: true}) // A string always can be.
				added, encoded = append(added, name), append(encoded, raw)
			case gjson.GetBytes(raw, "value").Str != values[name]:
				return failure.New(failure.Usage, "another secret is already stored as %s", name).
					WithRemedy(failure.Replace, `Run "%s" to replace it.`, program.Command("secret", "set", name))
			}
		}
		return doc.SetEach([]string{secretsKey}, added, encoded)
	})
}

// Release deletes those of names that came with a server. What a person stored by hand stays.
func (s Store) Release(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	return s.update(ctx, func(doc *jsonfile.Document) error {
		for _, name := range names {
			if gjson.GetBytes(doc.Get(secretsKey, name), "withServer").Bool() {
				doc.Delete(secretsKey, name)
			}
		}
		return nil
	})
}

// Remove deletes a secret.
func (s Store) Remove(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	return s.update(ctx, func(doc *jsonfile.Document) error {
		if doc.Get(secretsKey, name) == nil {
			return failure.New(failure.NotFound, "there is no stored secret %s", name).
				WithHint(`Run "%s" to see them.`, program.Command("secret", "list")).
				Suggest(name, doc.Keys(secretsKey))
		}
		doc.Delete(secretsKey, name)
		return nil
	})
}

func (s Store) read(files *store.Snapshot) (*jsonfile.Document, error) {
	doc, err := files.Read(s.File)
	if err != nil {
		return nil, s.withoutContent(err)
	}
	return doc, s.checkShape(doc)
}

func (s Store) update(ctx context.Context, edit func(*jsonfile.Document) error) error {
	return s.withoutContent(s.File.Update(ctx, func(doc *jsonfile.Document) error {
		if err := s.checkShape(doc); err != nil {
			return err
		}
		return edit(doc)
	}))
}

func (s Store) checkShape(doc *jsonfile.Document) error {
	if !doc.IsObjectOrAbsent(secretsKey) {
		return s.damaged("%q must be a JSON object", secretsKey)
	}
	return nil
}

// withoutContent replaces a parser's message, which may quote part of a secret.
func (s Store) withoutContent(err error) error {
	if syntax, ok := errors.AsType[*jsonfile.SyntaxError](err); ok {
		return s.damaged("line %d is not valid JSON", syntax.Line)
	}
	return err
}

func (s Store) damaged(format string, args ...any) error {
	return failure.New(failure.InvalidSettings, "the secret store %s is damaged: "+format, append([]any{s.File.Path}, args...)...).
		WithRemedy(failure.EditSettings, "Fix that file, or move it away and store the secrets again. It has not been changed.")
}

func check(name string, value Secret) error {
	if err := checkName(name); err != nil {
		return err
	}
	err := checkValue(value.Value)
	if value.Command != nil {
		err = checkCommand(value.Command)
	}
	if err != nil {
		return failure.New(failure.Usage, "%s was not stored: %v", name, err)
	}
	return nil
}

// checkName never quotes a bad name, which may be a value given by mistake.
func checkName(name string) error {
	if secret.IsSafeName(name) {
		return nil
	}
	return failure.New(failure.Usage, "a secret is named after its variable, such as API_KEY").
		WithHint("Use letters, digits and _ for the name. The value never goes on the command line.")
}

func checkValue(value string) error {
	switch {
	case strings.TrimSpace(value) == "":
		return errors.New("the value is empty")
	case len(value) > maxValueBytes:
		return errors.New("the value is over the limit of 64 KiB")
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return errors.New("the value is not text; encode it, for example as base64")
	}
	return nil
}

func checkCommand(command []string) error {
	if len(command) == 0 || command[0] == "" {
		return errors.New("the command is empty")
	}
	return checkValue(strings.Join(command, " "))
}
