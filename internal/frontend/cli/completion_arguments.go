package cli

import (
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
)

func toolCandidates(h *host.Host, id string) (candidates []candidate) {
	if listing, ok := h.StoredListing(id); ok {
		for _, tool := range listing.Tools {
			candidates = append(candidates, candidate{tool.Name(), firstSentence(tool.Description())})
		}
	}
	return candidates
}

// argumentCandidates completes word, which follows args: a connection, a tool
// and the tool's earlier arguments.
func argumentCandidates(h *host.Host, args []string, word string) []candidate {
	listing, ok := h.StoredListing(args[0])
	if !ok {
		return nil
	}
	tools := listing.Tools
	i := slices.IndexFunc(tools, func(tool host.Tool) bool { return tool.Name() == args[1] })
	if i < 0 {
		return nil
	}
	schema := params.Parse(tools[i].InputSchema())
	if partial, ok := params.ParseWord(word); ok {
		return valueCandidates(schema.At(partial.Name), partial)
	}

	given := map[string]bool{}
	for _, arg := range args[2:] {
		earlier, _ := params.ParseWord(arg)
		given[earlier.Name] = true
	}
	prefix := ""
	if dot := strings.LastIndexByte(word, '.'); dot >= 0 && len(schema.At(word[:dot]).Properties()) > 0 {
		prefix, schema = word[:dot+1], schema.At(word[:dot])
	}
	var candidates []candidate
	for _, p := range schema.Properties() {
		name := prefix + p.Name
		if given[name] && !p.Allows("array") {
			continue
		}
		ending := "="
		if p.HasProperties() {
			ending = "."
		}
		candidates = append(candidates, candidate{name + ending, describeArgument(p)})
	}
	return candidates
}

func describeArgument(p params.Property) string {
	text := p.ShortTypeName()
	if p.Required {
		text += ", required"
	}
	if description := firstSentence(p.Get("description").Str); description != "" {
		text += ": " + description
	}
	return text
}

func valueCandidates(schema params.Schema, word params.Word) (candidates []candidate) {
	if word.Form != params.Text {
		return nil
	}
	for _, choice := range slices.Concat(schema.Choices(), schema.Items().Choices()) {
		candidates = append(candidates, candidate{word.Name + "=" + choice.Value.String(), choice.Title})
	}
	if schema.Allows("boolean") {
		candidates = append(candidates, candidate{word: word.Name + "=true"}, candidate{word: word.Name + "=false"})
	}
	return candidates
}
