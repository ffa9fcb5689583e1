package placeholder

import (
	"net/url"
	"slices"
	"strings"
	"testing"
)

func TestFill(t *testing.T) {
	values := map[string]string{"A": "1 ${B} $(x)", "B": "2"}
	for text, want := range map[string]string{
		"--dsn=${A}":      "--dsn=1 ${B} $(x)",
		"${B}${B}":        "22",
		"$B pa$$word {B}": "$B pa$$word {B}",
		"$${B}":           "${B}",
		"$$${B}$":         "$2$",
		"":                "",
	} {
		template, err := Parse(text)
		if got := template.Fill(values); err != nil || got != want {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestAMalformedTemplateIsNotQuoted(t *testing.T) {
	for _, text := range []string{"${hunter2", "${}hunter2", "${A:-hunter2}", "${env:hunter2}", "${2hunter2}"} {
		if _, err := Parse(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Parse(%q): %v", text, err)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{"a${A}b", "$${A}", "$$${A}$", "${", "$$$${{", "\xff${A}"} {
		f.Add(seed, "@elsewhere.example/?a=b#c&d +%")
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		values := map[string]string{"A": value}
		if template, err := Parse(text); err == nil && template.String() != text {
			t.Errorf("%q is written back as %q", text, template)
		}
		built, err := Parse(Template{{Text: text}, {Variable: "A"}, {Text: text}}.String())
		if err != nil || built.Fill(values) != text+value+text || !slices.Equal(built.Variables(), []string{"A"}) {
			t.Errorf("%q does not stay plain text: %q, %v", text, built, err)
		}
		address, _ := Parse("https://a.example/${A}?key=${A}")
		u, err := url.Parse(address.FillURL(values))
		if err != nil || u.Host != "a.example" || u.Path != "/"+value || len(u.Query()) != 1 || u.Query().Get("key") != value {
			t.Errorf("%q gives %v, %v", value, u, err)
		}
	})
}
