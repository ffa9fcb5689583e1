package params

import "testing"

func TestValue(t *testing.T) {
	const (
		integers = `{"type":"array","items":{"type":"integer"}}`
		optional = `{"anyOf":[{"type":"integer"},{"type":"null"}]}`
		either   = `{"type":["string","number"]}`
	)
	for _, c := range []struct{ schema, text, want string }{
		{`{"type":"string"}`, `007`, `"007"`},
		{`{"type":"string"}`, `"<a>" `, `"\"<a>\" "`},
		{`{"type":"string"}`, ``, `""`},
		{`{"type":["string","null"]}`, `null`, `"null"`},
		{`{"type":"integer"}`, "9007199254740993\n", `9007199254740993`},
		{`{"type":"number"}`, `1.10`, `1.10`},
		{`{"type":"number"}`, `-3`, `-3`},
		{`{"type":"boolean"}`, `false`, `false`},
		{`{"type":"object"}`, `{"z":1,"a":2}`, `{"z":1,"a":2}`},
		{`{"type":"integer","nullable":true}`, `null`, `null`},
		{optional, `5`, `5`},
		{optional, `null`, `null`},
		{either, `42`, `42`},
		{either, `042`, `"042"`},
		{integers, `1`, `[1]`},
		{integers, `[1,2]`, `[1,2]`},
		{`{"type":"array"}`, `a,b`, `["a,b"]`},
		{`{"enum":["1",2]}`, `1`, `"1"`},
		{`{"enum":["1",2]}`, `2`, `2`},
		{`{"enum":["a"]}`, `newer`, `"newer"`},
		{`{"$ref":"#/$defs/a~1b","$defs":{"a/b":{"type":"integer"}}}`, `5`, `5`},

		{``, `5`, `"5"`},
		{`true`, `true`, `"true"`},
		{`{"type":"int"}`, `5`, `"5"`},
		{`{"$ref":"#"}`, `5`, `"5"`},
		{`{"$ref":"https://schema.example/a"}`, `5`, `"5"`},
		{`{"anyOf":[{"type":"integer"},{"$ref":"#/nowhere"}]}`, `five`, `"five"`},

		{`{"type":"integer"}`, `1.5`, `takes integer`},
		{`{"type":"integer"}`, `007`, `takes integer`},
		{`{"type":"integer"}`, ``, `takes integer`},
		{`{"type":"number"}`, `NaN`, `takes number`},
		{`{"type":"boolean"}`, `yes`, `takes boolean`},
		{integers, `1,2`, `takes integer[]`},
		{`{"type":"array"}`, `[a,b]`, `takes array`},
		{`{"type":"string"}`, "caf\xe9", errNotText.Error()},
	} {
		value, err := Parse([]byte(c.schema)).Value(c.text)
		if got := outcome(value, err); got != c.want {
			t.Errorf("%q as %s: got %s, want %s", c.text, c.schema, got, c.want)
		}
	}
}

func outcome(value []byte, err error) string {
	if err != nil {
		return err.Error()
	}
	return string(value)
}
