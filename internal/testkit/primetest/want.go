package primetest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// Check ends the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantEqual checks that got equals want. what names the value.
func WantEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %s\nwant %s", what, excerpt(fmt.Sprint(got)), excerpt(fmt.Sprint(want)))
	}
}

// WantContains checks that text holds every one of parts.
func WantContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", excerpt(part), excerpt(text))
		}
	}
}

// WantNone checks that text holds none of parts.
func WantNone(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %q in:\n%s", excerpt(part), excerpt(text))
		}
	}
}

// Decode reads JSON into value, and ends the test if it cannot.
func Decode(t testing.TB, data []byte, value any) {
	t.Helper()
	if err := json.Unmarshal(data, value); err != nil {
		t.Fatalf("%v in %s", err, excerpt(string(data)))
	}
}

func excerpt(text string) string {
	const limit = 3000
	if len(text) > limit {
		return fmt.Sprintf("%s... (%d bytes)", text[:limit], len(text))
	}
	return text
}
