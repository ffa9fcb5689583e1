package tui

import (
	"context"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/frontend/addform"
)

// storeKeysAction offers to store the variables that a connection lacks, if it lacks any.
func (s *screen) storeKeysAction(c host.Connection) (action, bool) {
	missing := addform.MissingVariables(s.host, c.ID)
	return action{"Store key", func() { s.storeKeys(c, missing) }}, len(missing) > 0
}

// replaceKeysActions offers to replace a connection's stored keys, if it has any.
func (s *screen) replaceKeysActions(c host.Connection) []action {
	variables, _ := s.host.Variables(c.ID) // The details show what is wrong with the entry.
	var stored []string
	for _, variable := range variables {
		if variable.Stored && !variable.InEnvironment {
			stored = append(stored, variable.Name)
		}
	}
	if len(stored) == 0 {
		return nil
	}
	return []action{{"Replace key", func() { s.storeKeys(c, stored) }}}
}

// storeKeys asks for the values of one or more variables, stores them and connects.
func (s *screen) storeKeys(c host.Connection, variables []string) {
	f := &form{panel: panel{screen: s, title: "Store a key for " + c.Label}, verb: "store"}
	for _, name := range variables {
		f.inputs = append(f.inputs, input{editor: editor{hidden: true}, label: name, placeholder: "paste or type it; it stays hidden"})
	}
	f.write = func(out *sheet) {
		out.endpoint(c.Endpoint)
		out.paragraph(out.plain, "prime stores each value in a file that only you can read, and uses it whenever the variable is unset.")
		out.paragraph(out.muted, "An empty line changes nothing. To fetch a key from a password manager instead, run:")
		out.command(program.Command("secret", "set", variables[0], "--", "COMMAND"))
	}
	f.submit = func(values []string) error {
		if strings.Join(values, "") == "" {
			s.home()
			s.remark("Nothing was stored.")
			return nil
		}
		s.saveKeys(c, variables, values)
		return nil
	}
	s.open(f)
}

func (s *screen) saveKeys(c host.Connection, variables, values []string) {
	s.startHere(c.Label, "Storing", func(ctx context.Context, _ *task) outcome {
		for i, value := range values {
			if value == "" {
				continue
			}
			if err := s.host.SetSecret(ctx, variables[i], value); err != nil {
				return outcome{err: err, retry: func() { s.saveKeys(c, variables, values) }}
			}
		}
		return outcome{success: "Stored.", next: func() {
			s.home()
			s.connect(c.ID)
		}}
	})
}
