package card

import (
	_ "embed"
	"fmt"
	"html"
	"strings"
)

//go:embed card.css
var stylesheet string

// markup builds HTML from trusted formats and untrusted text.
type markup struct{ strings.Builder }

// add writes format with each of texts escaped, so that none can be forgotten.
func (m *markup) add(format string, texts ...string) {
	escaped := make([]any, len(texts))
	for i, text := range texts {
		escaped[i] = html.EscapeString(text)
	}
	fmt.Fprintf(m, format, escaped...)
}

// HTML renders the card as a fragment for a notebook. It brings its own scoped
// styles, has no script and requests nothing. Output is folded, except an error's.
func (c Card) HTML() string {
	var m markup
	// The two ignore classes stop a notebook from typesetting text between dollar signs.
	m.add(`<div class="prime-card pc-%s tex2jax_ignore mathjax_ignore">`, string(c.state))
	m.WriteString("<style>" + strings.Join(strings.Fields(stylesheet), " ") + "</style>")
	switch c.state {
	case running:
		m.add(`<div class="pc-head">`)
		c.writeHead(&m)
		m.add(`</div>`)
		c.progress.write(&m)
	default:
		if c.state == failed {
			m.add(`<details open>`)
		} else {
			m.add(`<details>`)
		}
		m.add(`<summary class="pc-head">`)
		c.writeHead(&m)
		m.add(`</summary>`)
		c.writeBody(&m)
		m.add(`</details>`)
	}
	m.add(`</div>`)
	return m.String()
}

// Page renders the card as a whole HTML document.
func (c Card) Page() string {
	var m markup
	m.add(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>%s</title>
<style>body { max-width: 56rem; margin: 2rem auto; padding: 0 1rem }</style>
</head>
<body>
`, dotted(c.title, c.connection))
	return m.String() + c.HTML() + "\n</body>\n</html>\n"
}

func (c Card) writeHead(m *markup) {
	m.add(`<span class="pc-mark" role="img" aria-label="%s"></span>`, string(c.state))
	m.add(`<span class="pc-title">%s</span> `, c.title)
	m.add(`<span class="pc-subtitle" title="%[1]s">%[1]s</span> `, c.subtitle)
	m.add(`<span class="pc-meta">%s</span>`, dotted(c.connection, c.duration()))
}

func (p progress) write(m *markup) {
	if p.text != "" {
		m.add(`<div class="pc-progress">%s</div>`, p.text)
	}
	if p.measured {
		m.add(`<div class="pc-bar" style="width: %s%%"></div>`, fmt.Sprint(p.percent))
	}
}

func (c Card) writeBody(m *markup) {
	m.add(`<div class="pc-body">`)
	for _, b := range c.output.blocks {
		b.write(m)
	}
	if len(c.output.blocks) == 0 {
		m.add(`<div class="pc-caption">%s</div>`, noOutput)
	}
	m.add(`</div><div class="pc-foot"><span class="pc-tool">%s</span> <span>%s</span></div>`,
		c.tool, c.output.leftOut(c.output.kept, 0))
}

func (b block) write(m *markup) {
	if b.imageURL != "" {
		m.add(`<img src="%s" alt="%s">`, b.imageURL, b.caption)
	}
	if b.caption != "" {
		m.add(`<div class="pc-caption">%s</div>`, b.caption)
		return
	}
	m.add(`<pre>`)
	for i, l := range b.lines {
		if i > 0 {
			m.add("\n")
		}
		if !b.isJSON {
			m.add("%s", l.text)
			continue
		}
		for kind, text := range jsonTokens(l.text) {
			if kind == punctuation {
				m.add("%s", text)
			} else {
				m.add(`<span class="pc-%s">%s</span>`, string(kind), text)
			}
		}
	}
	m.add(`</pre>`)
}
