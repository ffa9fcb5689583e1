package termtext

import (
	"strings"
	"testing"
)

func FuzzFirstSentence(f *testing.F) {
	for text, want := range map[string]string{
		"Find items, e.g. Issues. More words.":                                 "Find items, e.g. Issues.",
		"Reads a file\nfrom disk. It is quick.":                                "Reads a file from disk.",
		"🎯 Purpose: 1. Lists the owners. 2. Counts them.":                      "Lists the owners.",
		"\n  🎯 Purpose:\n    1. Lists the owners\n    2. Counts them":          "Lists the owners",
		"🛡️ Guardrails:\n 1. Changes data.\n\n🎯 Purpose:\n 1. Creates a note.": "Creates a note.",
		"Lists the owners 📦 Returns: names":                                    "Lists the owners",
		"Retrieve a user\nError Responses:\n400: Bad request":                  "Retrieve a user",
		"Retrieve a user Error Responses: 400: Bad request":                    "Retrieve a user",
		"Add two numbers\n    Args:\n        a: the first":                     "Add two numbers",
		"Add two numbers\n:param a: the first":                                 "Add two numbers",
		"## Search\n\nFinds **pages** by title.\n- Quickly":                    "Finds pages by title.",
		"**Description:** Sends mail":                                          "Sends mail",
		"<usecase>\nFinds a route\n</usecase>":                                 "Finds a route",
		"<usecase>Finds a route</usecase>":                                     "Finds a route",
		"Deprecated: use read_text. It is slow.":                               "Deprecated: use read_text.",
		"# Only a heading":                                                     "Only a heading",
		"查询天气。返回温度。":                                                           "查询天气。",
		"3.5 times as fast as .NET":                                            "3.5 times as fast as .NET",
		"":                                                                     "",
	} {
		if got := FirstSentence(text); got != want {
			f.Errorf("%q: got %q, want %q", text, got, want)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := FirstSentence(text); Clean(got) != got || strings.ContainsAny(got, "\n\u2028") {
			t.Errorf("%q is not one clean line", got)
		}
	})
}
