package secret

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

func setOf(values ...string) *Set {
	var s Set
	s.Add(values...)
	return &s
}

func encode(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func TestText(t *testing.T) {
	const odd = `p&ss "wörd"/1`
	for _, tt := range []struct {
		name       string
		secrets    []string
		text, want string // # stands for the Redacted
	}{
		{"none", nil, "text", "text"},
		{"blank", []string{"", " \n"}, "a \n b", "a \n b"},
		{"inside a word", []string{"12345678"}, "x12345678y12345678", "x#y#"},
		{"short", []string{"abc"}, "abc abcd éabc (abc)", "# abcd éabc (#)"},
		{"longest first", []string{"12345678", "12345678-90"}, "12345678-90.", "#."},
		{"overlapping", []string{"12345678", "5678abcd"}, "12345678abcd", "#"},
		{"query", []string{odd}, "?k=" + url.QueryEscape(odd), "?k=#"},
		{"path", []string{odd}, "/" + url.PathEscape(odd), "/#"},
		{"lower-case escapes", []string{"AB/CD+EFG"}, "AB%2fCD%2bEFG", "#"},
		{"decoded", []string{"p%40ssword"}, "p@ssword", "#"},
		{"Go JSON", []string{odd}, `p\u0026ss \"wörd\"/1`, "#"},
		{"Python JSON", []string{odd}, `p&ss \"w\u00f6rd\"/1`, "#"},
		{"base64", []string{odd}, encode(odd), "#"},
		{"lines", []string{"{\r\n  first line\r\n  second line\r\n}"}, "{second line}", "{#}"},
		{"bearer", []string{"Bearer token-123"}, "Bearer token-123, token-123, Bearer", "#, #, Bearer"},
		{"basic", []string{"Basic " + encode("me:hunter2")}, encode("me:hunter2") + " me hunter2", "# me #"},
	} {
		if got, want := setOf(tt.secrets...).Text(tt.text), strings.ReplaceAll(tt.want, "#", Redacted); got != want {
			t.Errorf("%s: got %q, want %q", tt.name, got, want)
		}
	}
}

func TestTextFindsSecretWithinLongerBase64(t *testing.T) {
	for _, user := range []string{"a:", "ab:", "abc:"} {
		got := setOf("correct horse battery").Text(encode(user + "correct horse battery!"))
		if rest := strings.Replace(got, Redacted, "", 1); len(rest) > 12 {
			t.Errorf("after %q: got %q", user, got)
		}
	}
}

func TestSetForgetsLeastRecentlyAdded(t *testing.T) {
	s := setOf("kept-by-use", "forgotten")
	for i := range capacity - 1 {
		s.Add(fmt.Sprint("rotating-", i), "kept-by-use")
	}
	if got, want := s.Text("kept-by-use forgotten rotating-0"), "[REDACTED] forgotten [REDACTED]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSetIsConcurrent(t *testing.T) {
	var s Set
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			value := fmt.Sprint("concurrent-", i)
			s.Add(value)
			if got := s.Text(value); got != Redacted {
				t.Errorf("got %q", got)
			}
		})
	}
	group.Wait()
}

func TestJSON(t *testing.T) {
	s := setOf("12345678", "a/b😀-secret", "n", "true")
	for raw, want := range map[string]string{
		`{ "12345678" : [12345678, true, 1.0e3, "true"] }`: `{ "#" : [12345678, true, 1.0e3, "#"] }`,
		`"\u00e9\\\u00312345678\"\/"`:                      `"\u00e9\\#\"\/"`,
		`["\ud800 a\/b\uD83D\uDE00-secret\t"]`:             `["\ud800 #\t"]`,
		`["\\", "\n", "\nn", "\u1234 5678", "\u12345678"]`: `["\\", "\n", "\n#", "\u1234 5678", "\u12345678"]`,
		`["cut short 12345678\`:                            `["cut short #\`,
		`"`:                                                `"`,
	} {
		if got, want := string(s.JSON([]byte(raw))), strings.ReplaceAll(want, "#", Redacted); got != want {
			t.Errorf("JSON(%s) = %s, want %s", raw, got, want)
		}
	}
	if raw := []byte(`{"a":"clean\n"}`); &s.JSON(raw)[0] != &raw[0] {
		t.Error("input without a secret was copied")
	}
}

func TestJSONAgreesWithTextHoweverEscaped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`\pL(.|\n){0,20}`).Draw(t, "secret")
		text := rapid.String().Draw(t, "before") + " " + value + " " + rapid.String().Draw(t, "after")
		raw := []byte(`"`)
		for _, r := range text {
			if quoted, _ := json.Marshal(string(r)); rapid.Bool().Draw(t, "plain") {
				raw = append(raw, quoted[1:len(quoted)-1]...)
				continue
			}
			for _, unit := range utf16.Encode([]rune{r}) {
				raw = fmt.Appendf(raw, `\u%04X`, unit)
			}
		}
		s := setOf(value)
		var got string
		if err := json.Unmarshal(s.JSON(append(raw, '"')), &got); err != nil {
			t.Fatal(err)
		}
		if want := s.Text(text); got != want || got == text {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

// BenchmarkJSON sets redaction beside merely validating the same listing.
func BenchmarkJSON(b *testing.B) {
	raw := []byte("[" + strings.Repeat(`{"name":"search","description":"Search the documents of a workspace.\nRanked."},`, 10000) + "0]")
	b.Run("json.Valid", func(b *testing.B) {
		b.SetBytes(int64(len(raw)))
		for b.Loop() {
			json.Valid(raw)
		}
	})
	var s Set
	for i := range capacity {
		s.Add(encode(fmt.Sprint(i, "-rotating-token")))
	}
	b.Run("full set", func(b *testing.B) {
		b.SetBytes(int64(len(raw)))
		for b.Loop() {
			s.JSON(raw)
		}
	})
}
