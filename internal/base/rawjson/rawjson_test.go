package rawjson

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestValidateNamesTheDepthLimit(t *testing.T) {
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	if err := Validate(nested(MaxDepth)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if err := Validate(nested(MaxDepth + 1)); !errors.Is(err, ErrTooDeep) {
		t.Errorf("past the limit: %v", err)
	}
	bracketsInText := `["` + strings.Repeat("[", 2*MaxDepth) + `",]`
	if err := Validate([]byte(bracketsInText)); !errors.As(err, new(*json.SyntaxError)) {
		t.Errorf("with a trailing comma: %v", err)
	}
}

func TestBrokenEscapes(t *testing.T) {
	for text, want := range map[string]struct {
		r    rune
		size int
	}{
		`\`: {'\\', 1}, `\x`: {'\\', 1}, `\u12`: {'\\', 1}, `\u+123`: {'\\', 1},
		`\udc80`: {0xdc80, 6}, `\ud83d\u0041`: {0xd83d, 6},
	} {
		if r, size := DecodeEscape(text); r != want.r || size != want.size {
			t.Errorf("DecodeEscape(%s) = %U, %d", text, r, size)
		}
	}
}

// FuzzString compares StringLen and DecodeEscape with encoding/json.
func FuzzString(f *testing.F) {
	for _, seed := range []string{`"`, `"a\\" "`, `"\"\\\"",`, `\ud83d\ude00\ud83d\n\/é"`, `cut\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		text := `"` + rest
		length := StringLen(text)
		decoder := json.NewDecoder(strings.NewReader(text))
		var want string
		if decoder.Decode(&want) != nil || !utf8.ValidString(text) {
			return
		}
		if length != int(decoder.InputOffset()) {
			t.Fatalf("StringLen(%s) = %d", text, length)
		}
		var got strings.Builder
		for content := text[1 : length-1]; content != ""; {
			r, size := utf8.DecodeRuneInString(content)
			if r == '\\' {
				r, size = DecodeEscape(content)
			}
			got.WriteRune(r)
			content = content[size:]
		}
		if got.String() != want {
			t.Errorf("%s gave %q, want %q", text, got.String(), want)
		}
	})
}
