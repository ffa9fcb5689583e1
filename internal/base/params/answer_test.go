package params

import (
	"testing"

	"github.com/tidwall/gjson"
)

const (
	sizes  = `{"type":"string","oneOf":[{"const":"s","title":"Small"},{"const":"l","title":"Large, boxed"}]}`
	extras = `{"type":"array","maxItems":2,"items":{"enum":["m","s","c"],"enumNames":["Milk","Sugar, brown","Cream"]}}`
)

func TestAnAnswerReadsItsLabelBack(t *testing.T) {
	for _, c := range []struct{ schema, value, label string }{
		{sizes, `"l"`, `Large, boxed`},
		{extras, `["s","m"]`, `Sugar, brown, Milk`},
		{`{"enum":[3,2,1]}`, `1`, `1`},
		{`{"type":"boolean"}`, `false`, `no`},
		{`{"type":"number"}`, `1.10`, `1.10`},
		{`{"type":"string"}`, `"a b"`, `a b`},
	} {
		schema := Parse([]byte(c.schema))
		label := schema.Label(gjson.Parse(c.value))
		if back := outcome(schema.Answer(label)); label != c.label || back != c.value {
			t.Errorf("%s is shown as %q, which reads as %s", c.value, label, back)
		}
	}
}

func TestAnswer(t *testing.T) {
	for _, c := range []struct{ schema, text, want string }{
		{sizes, `1`, `"s"`},
		{sizes, ` small `, `"s"`},
		{sizes, `l`, `"l"`},
		{sizes, `3`, `takes a number from 1 to 2`},
		{`{"enum":[10,1]}`, `2`, `takes one of the listed choices`},
		{extras, `3, milk, 1`, `["c","m"]`},
		{extras, `1,2,3`, `takes at most 2 choices`},
		{`{"type":"boolean"}`, `maybe`, `takes y or n`},
		{`{"type":"integer","minimum":2}`, `1`, `takes at least 2`},
		{`{"type":"string","maxLength":2}`, `abc`, `takes at most 2 characters`},
	} {
		if got := outcome(Parse([]byte(c.schema)).Answer(c.text)); got != c.want {
			t.Errorf("%q as %s: got %s, want %s", c.text, c.schema, got, c.want)
		}
	}
}
