package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// parts returns value and the pieces of it that are secret on their own.
func parts(value string) []string {
	all := []string{value}
	for line := range strings.Lines(value) {
		// The lone braces of a JSON key file give nothing away.
		line = strings.TrimSpace(line)
		if line != value && strings.ContainsFunc(line, isWordRune) {
			all = append(all, line)
		}
	}
	scheme, token, _ := strings.Cut(value, " ")
	token = strings.TrimSpace(token)
	switch strings.ToLower(scheme) {
	case "bearer", "token":
		all = append(all, token)
	case "basic":
		all = append(all, token)
		if pair, err := base64.StdEncoding.DecodeString(token); err == nil {
			_, password, _ := strings.Cut(string(pair), ":")
			all = append(all, password)
		}
	}
	all = append(all, InValue("", value)...)

	// A secret copied from a URL is echoed decoded.
	for _, part := range all {
		if decoded, err := url.PathUnescape(part); err == nil && decoded != part {
			all = append(all, decoded)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// spellings returns the ways in which common encoders write s, with repeats.
func spellings(s string) []string {
	query := url.QueryEscape(s)
	quoted, _ := json.Marshal(s) // A string always marshals.
	htmlSafe := string(quoted[1 : len(quoted)-1])
	escaped := strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(htmlSafe)
	return []string{
		s,
		query, lowerEscapes(query), strings.ReplaceAll(query, "+", "%20"), strings.ReplaceAll(query, "%2F", "/"), url.PathEscape(s),
		url.User(s).String(), javaScriptEscape(query),
		htmlSafe, escaped, strings.ReplaceAll(escaped, "/", `\/`), escapeNonASCII(escaped),
		base64.StdEncoding.EncodeToString([]byte(s)), base64.URLEncoding.EncodeToString([]byte(s)),
	}
}

// base64Fragments returns s in unpadded base64, and what shows of s when it is
// encoded as part of a longer text, at each of the three possible alignments.
func base64Fragments(s string) []string {
	var fragments []string
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		fragments = append(fragments, encoding.EncodeToString([]byte(s)))
		for shift := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, shift), s...))
			fragments = append(fragments, encoded[(shift*8+5)/6:(shift+len(s))*8/6])
		}
	}
	return fragments
}

// javaScriptEscape turns a query's escapes into those of encodeURIComponent.
func javaScriptEscape(query string) string {
	return strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(query)
}

func lowerEscapes(query string) string {
	pieces := strings.Split(query, "%")
	for i := 1; i < len(pieces); i++ {
		pieces[i] = strings.ToLower(pieces[i][:2]) + pieces[i][2:]
	}
	return strings.Join(pieces, "%")
}

func escapeNonASCII(s string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit < utf8.RuneSelf {
			out = append(out, byte(unit))
		} else {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}
