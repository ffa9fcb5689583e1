package review

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	textdiff "github.com/rogpeppe/go-internal/diff"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// ClaimsReadOnly reports whether a tool's server says that it changes nothing.
func ClaimsReadOnly(definition json.RawMessage) bool {
	return rawjson.View(definition).Get("annotations.readOnlyHint").Type == gjson.True
}

// Accepts reports whether definition is the accepted one. b may be nil.
func (b *Baseline) Accepts(name string, definition json.RawMessage) bool {
	if b == nil || b.Tools[name] == nil || definition == nil {
		return false
	}
	return bytes.Equal(b.Tools[name], definition) || Canonical(b.Tools[name]) == Canonical(definition)
}

// KnowsAsWriter reports whether a tool keeps the standing of one that writes. b may be nil.
func (b *Baseline) KnowsAsWriter(name string) bool { return b != nil && b.Writers[name] }

// Canonical writes JSON a value to a line, in a form that no reordering changes.
// That goes for lists of plain values too, which Python servers make from sets,
// and so shuffle on every start.
func Canonical(definition json.RawMessage) string { return canonical(rawjson.View(definition), "") }

func canonical(value gjson.Result, indent string) string {
	if value.Type == gjson.String {
		return string(plainjson.Quote(value.Str))
	}
	if value.Type != gjson.JSON {
		return value.Raw
	}
	var members []string
	ordered := false
	for name, member := range value.ForEach {
		text := canonical(member, indent+"  ")
		if value.IsObject() {
			text = string(plainjson.Quote(name.Str)) + ": " + text
		}
		members = append(members, indent+"  "+text+"\n")
		ordered = ordered || (value.IsArray() && member.Type == gjson.JSON)
	}
	if !ordered {
		slices.Sort(members)
	}
	if value.IsObject() {
		return "{\n" + strings.Join(members, "") + indent + "}"
	}
	return "[\n" + strings.Join(members, "") + indent + "]"
}

// A model reads Unicode's tag characters as ASCII, and no screen shows them. Their
// one honest use is in a region's flag: a black flag, the region's code and a
// cancel tag (Unicode Technical Standard 51, annex C). Longer runs spell words.
var (
	tagPattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\x{E0000}-\x{E007F}]`) })
	flagPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\x{1F3F4}[\x{E0030}-\x{E0039}\x{E0061}-\x{E007A}]{3,6}\x{E007F}`)
	})
)

// HidesText reports whether any string in some JSON holds tag characters outside a flag.
func HidesText(raw json.RawMessage) bool {
	// Each begins with these bytes, or with the escape of the surrogate DB40.
	starts := []string{"\xf3\xa0", `\ud`, `\uD`}
	if !slices.ContainsFunc(starts, func(start string) bool { return strings.Contains(rawjson.Text(raw), start) }) {
		return false
	}
	return tagPattern().MatchString(flagPattern().ReplaceAllString(Canonical(raw), ""))
}

// A Change is one way in which a server's offer departs from its baseline.
type Change struct {
	// Tool is empty for the server's instructions.
	Tool string `json:"tool,omitempty"`
	// Kind is "added", "changed" or "removed".
	Kind string `json:"kind"`
	// Held says what is held back until the change is accepted. It is empty if the change has passed.
	Held string `json:"held,omitempty"`
	// Diff is a unified diff, with hidden text made visible.
	Diff string `json:"diff"`
}

// Changes compares an offer with b, which may be nil.
func (b *Baseline) Changes(offer Offer, pinned bool) (changes []Change) {
	old := cmp.Or(b, &Baseline{})
	if offer.Instructions != old.Instructions {
		now := plainjson.Quote(offer.Instructions)
		changes = append(changes, Change{Kind: "changed", Held: WhyHeld(now, pinned), Diff: diff(old.Instructions, offer.Instructions)})
	}
	both := map[string]json.RawMessage{}
	maps.Copy(both, old.Tools)
	maps.Copy(both, offer.Tools)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		before, now := old.Tools[name], offer.Tools[name]
		change := Change{Tool: name, Kind: "changed"}
		if before == nil {
			change.Kind = "added"
		}
		switch accepted := b.Accepts(name, now); {
		case now == nil:
			change.Kind = "removed"
		case !accepted && WhyHeld(now, pinned) != "":
			change.Held = WhyHeld(now, pinned)
		case b.KnowsAsWriter(name) && ClaimsReadOnly(now):
			change.Held = "it has begun to call itself read-only, and still counts as a write"
		case accepted:
			continue
		}
		change.Diff = diff(Canonical(before), Canonical(now))
		changes = append(changes, change)
	}
	return changes
}

// WhyHeld says why some JSON may not be used unless it has been accepted, or returns "".
func WhyHeld(raw json.RawMessage, pinned bool) string {
	switch {
	case HidesText(raw):
		return "it holds hidden text"
	case pinned:
		return "it is new or has changed, and the server is pinned"
	}
	return ""
}

func diff(before, after string) string {
	text := func(s string) []byte {
		var lines []byte
		for line := range strings.Lines(s) {
			lines = append(lines, termtext.Reveal(strings.TrimSuffix(line, "\n"))+"\n"...)
		}
		return lines
	}
	unified := string(textdiff.Diff("", text(before), "", text(after)))
	// What comes before the first hunk names files, and there are none.
	return unified[max(0, strings.Index(unified, "@@")):]
}
