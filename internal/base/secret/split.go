package secret

import (
	"slices"
	"strings"
)

// A Piece is a stretch of a text that is either all secret or all plain.
type Piece struct {
	Text   string
	Secret bool
}

// A finder returns the secrets of texts that belong together.
type finder func(texts []string) []string

// SplitArgs cuts each word of a command line into pieces. It also cuts out known
// secrets, which nothing in the line gives away.
func SplitArgs(args []string, known ...string) [][]Piece {
	return split(args, func(texts []string) []string { return append(InArgs(texts), present(texts, known)...) })
}

// SplitURL is [SplitArgs] for a URL.
func SplitURL(rawURL string, known ...string) []Piece {
	return split([]string{rawURL}, func(texts []string) []string { return append(InURL(texts[0]), present(texts, known)...) })[0]
}

// SplitValue is [SplitArgs] for the value of a variable or a header.
func SplitValue(name, value string) []Piece {
	return split([]string{value}, func(texts []string) []string { return append(InValue(name, texts[0]), InArgs(texts)...) })[0]
}

// Hide joins pieces, with [Redacted] in the place of each secret.
func Hide(pieces []Piece) string {
	var text strings.Builder
	for _, piece := range pieces {
		if piece.Secret {
			piece.Text = Redacted
		}
		text.WriteString(piece.Text)
	}
	return text.String()
}

// HideArgs returns a command line that is fit to show.
func HideArgs(args []string) (shown []string) {
	for _, pieces := range SplitArgs(args) {
		shown = append(shown, Hide(pieces))
	}
	return shown
}

// HideURL returns a URL that is fit to show.
func HideURL(rawURL string) string { return Hide(SplitURL(rawURL)) }

func present(texts, secrets []string) []string {
	return slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return secret == "" || len(places(texts, secret)) == 0 })
}

// A place is a span of one of several texts.
type place struct {
	text int
	span
}

func split(texts []string, find finder) [][]Piece {
	spans := make([][]span, len(texts))
	for _, secret := range find(texts) {
		for _, p := range placesOfSecret(texts, secret, find) {
			spans[p.text] = append(spans[p.text], p.span)
		}
	}
	all := make([][]Piece, len(texts))
	for i, text := range texts {
		end := 0
		for _, s := range merge(spans[i]) {
			all[i] = append(all[i], Piece{Text: text[end:s.start]}, Piece{text[s.start:s.end], true})
			end = s.end
		}
		all[i] = append(all[i], Piece{Text: text[end:]})
	}
	return all
}

// placesOfSecret leaves out the places where a password such as "postgres" is
// an ordinary word. To hide it there would damage the text, and give it away.
func placesOfSecret(texts []string, secret string, find finder) []place {
	const mostToTell = 64 // Each costs a search of all the texts.
	all := places(texts, secret)
	if len(all) == 0 { // It is escaped, so all of its text is secret.
		for i, text := range texts {
			if slices.Contains(find([]string{text}), secret) {
				all = append(all, place{i, span{0, len(text)}})
			}
		}
		return all
	}
	if len(all) == 1 || len(all) > mostToTell || IsDistinctive(secret) {
		return all
	}
	// A place holds a secret if any other word there would be taken for one too.
	const other = "xotherx"
	sure := slices.DeleteFunc(slices.Clone(all), func(p place) bool {
		changed := slices.Clone(texts)
		changed[p.text] = texts[p.text][:p.start] + other + texts[p.text][p.end:]
		return !slices.ContainsFunc(find(changed), func(found string) bool { return strings.Contains(found, other) })
	})
	if len(sure) == 0 {
		return all
	}
	return sure
}

func places(texts []string, secret string) (all []place) {
	for i, text := range texts {
		for start := 0; ; start += len(secret) {
			skip := strings.Index(text[start:], secret)
			if skip < 0 {
				break
			}
			start += skip
			all = append(all, place{i, span{start, start + len(secret)}})
		}
	}
	return all
}
