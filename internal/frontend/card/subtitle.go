package card

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/secret"
)

const (
	subtitleArguments = 3
	maxValue          = 60 // terminal cells
	maxArguments      = 64 // looked at, not shown
	maxListItems      = 8
	maxNesting        = 3

	// The value of one of these says enough without its name. The most telling come first.
	selfEvident wordList = `query q search pattern command sql jql url uri path filename file title subject question
		prompt name owner repo repository id key team project channel`
	bulky      wordList = `body code content data description html markdown script text`
	mechanical wordList = `after before count cursor format limit offset order page size sort timeout`
)

// Ranks after those of the self-evident names.
const (
	rankText = 100 + iota
	rankOther
	rankBulky
	rankMechanical
)

type argument struct {
	text string
	rank int
}

// subtitle picks the arguments that best tell this call from others of its tool.
func subtitle(arguments []byte) string {
	found := collectArguments(nil, gjson.ParseBytes(arguments), 1)
	slices.SortStableFunc(found, func(a, b argument) int { return a.rank - b.rank })
	var parts []string
	for _, arg := range found[:min(len(found), subtitleArguments)] {
		if arg.rank >= rankBulky && found[0].rank < arg.rank {
			break
		}
		parts = append(parts, arg.text)
	}
	return dotted(parts...)
}

func collectArguments(found []argument, object gjson.Result, depth int) []argument {
	if !object.IsObject() || depth > maxNesting {
		return found
	}
	seen := 0
	object.ForEach(func(key, value gjson.Result) bool {
		switch {
		case len(key.Str) > maxName || secret.IsName(key.Str):
		case key.Str == "value" && namesSecret(object):
		case value.IsObject():
			found = collectArguments(found, value, depth+1)
		default:
			if text := valueText(value); text != "" {
				found = append(found, newArgument(key.Str, text, value.Type == gjson.String))
			}
		}
		seen++
		return seen < maxArguments && len(found) < maxArguments
	})
	return found
}

// namesSecret recognizes the likes of {"name": "API_KEY", "value": "…"}.
func namesSecret(object gjson.Result) bool {
	return secret.IsName(prefix(object.Get("name").Str, maxName)) || secret.IsName(prefix(object.Get("key").Str, maxName))
}

func newArgument(name, text string, isString bool) argument {
	var noun string // of issue_id, "id"
	if words := splitWords(name); len(words) > 0 {
		noun = words[len(words)-1]
	}
	named := label(name, maxName) + ": " + text
	switch rank := selfEvident.index(noun); {
	case rank >= 0 && isString:
		return argument{text, rank}
	case rank >= 0:
		return argument{named, rank}
	case mechanical.has(noun):
		return argument{named, rankMechanical}
	case bulky.has(noun):
		return argument{text, rankBulky}
	case isString:
		return argument{named, rankText}
	default:
		return argument{named, rankOther}
	}
}

// valueText writes a scalar or a list of scalars in brief. Anything else is empty.
func valueText(value gjson.Result) string {
	var items []string
	value.ForEach(func(_, item gjson.Result) bool { // a scalar is its own only item
		if item.Type == gjson.JSON || item.Type == gjson.Null {
			return false
		}
		if len(items) == maxListItems {
			items = append(items, "…")
			return false
		}
		text := item.Raw
		if item.Type == gjson.String {
			text = item.Str
		}
		items = append(items, prefix(text, maxValue*bytesPerCell))
		return true
	})
	// A harmless name can still hold a credential, in a URL or a command line.
	text := strings.Join(items, ", ")
	for _, found := range secret.InArgs(items) {
		text = strings.ReplaceAll(text, found, "•••")
	}
	return label(withoutLeadingFolders(text), maxValue)
}

// withoutLeadingFolders shortens a long path from the left, since its end tells the most.
func withoutLeadingFolders(text string) string {
	if len(text) <= maxValue || !strings.HasPrefix(text, "/") || strings.Contains(text, " ") {
		return text
	}
	tail := text[len(text)-maxValue+1:]
	if slash := strings.IndexByte(tail, '/'); slash >= 0 {
		return "…" + tail[slash:]
	}
	return text
}
