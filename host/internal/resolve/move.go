package resolve

import (
	"net/url"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// MoveSecrets puts a variable in the place of whatever looks like a secret in the
// URL and the arguments, and of the known secrets there. It calls variableFor once
// with each value. Given those values, the server gets what it got before.
func (e *Entry) MoveSecrets(variableFor func(value string) string, known ...string) {
	variables := map[string]string{}
	variable := func(value string) placeholder.Part {
		if variables[value] == "" {
			variables[value] = variableFor(value)
		}
		return placeholder.Part{Variable: variables[value]}
	}

	e.Args, e.Expand.Args = slices.Clone(e.Args), slices.Clone(e.Expand.Args)
	for i, pieces := range secret.SplitArgs(e.Args, known...) {
		if !hasSecret(pieces) {
			continue
		}
		isTemplate := slices.Contains(e.Expand.Args, i)
		e.Args[i] = rewrite(pieces, isTemplate, func(_, value string) placeholder.Part { return variable(value) })
		if !isTemplate {
			e.Expand.Args = append(e.Expand.Args, i)
		}
	}
	slices.Sort(e.Expand.Args)

	pieces := secret.SplitURL(e.URL, known...)
	moved := rewrite(pieces, e.Expand.URL, func(before, written string) placeholder.Part {
		value, err := url.PathUnescape(written)
		// In a path, an escaped slash would come back as a plain one.
		changesPath := !strings.ContainsAny(before, "?#") && strings.Count(value, "/") != strings.Count(written, "/")
		if err != nil || changesPath || !placeholder.PastHost(before) {
			return placeholder.Part{Text: written}
		}
		e.Expand.URL = true
		return variable(value)
	})
	if e.Expand.URL {
		e.URL = moved
	}
}

func hasSecret(pieces []secret.Piece) bool {
	return slices.ContainsFunc(pieces, func(p secret.Piece) bool { return p.Secret })
}

// rewrite joins pieces as a template, with what replace makes of each secret. A
// variable that is there already stays, even inside a secret.
func rewrite(pieces []secret.Piece, isTemplate bool, replace func(before, secret string) placeholder.Part) string {
	var all placeholder.Template
	for _, piece := range pieces {
		parts := placeholder.Template{{Text: piece.Text}}
		if parsed, err := placeholder.Parse(piece.Text); isTemplate && err == nil {
			parts = parsed
		}
		for _, part := range parts {
			if piece.Secret && strings.TrimSpace(part.Text) != "" {
				part = replace(all.String(), part.Text)
			}
			all = append(all, part)
		}
	}
	return all.String()
}
