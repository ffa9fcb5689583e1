package camel

import (
	"slices"
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	for name, want := range map[string]string{
		"getHTMLPage":        "get HTML Page",
		"listURLsByID":       "list URLs By ID",
		"APIUsage":           "API Usage",
		"--s3.put_Object2Go": "s3 put Object2 Go",
		"größeÄndern":        "größe Ändern",
		"get天气":              "get 天 气",
		"__":                 "",
	} {
		if got := strings.Join(slices.Collect(Words(name)), " "); got != want {
			t.Errorf("Words(%q) = %q, want %q", name, got, want)
		}
	}
}
