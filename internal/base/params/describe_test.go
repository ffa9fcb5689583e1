package params

import "testing"

func TestSignature(t *testing.T) {
	for schema, want := range map[string]string{
		``:                   `()`,
		`{"properties":[1]}`: `()`,
		`{"required":["b"],"properties":{"a":{},"b":{"type":"string"}}}`:   `(b: string, a?: any)`,
		`{"properties":{"a":{"type":["integer","null"]}}}`:                 `(a?: integer)`,
		`{"properties":{"a":{"type":"array","items":{"enum":["x","y"]}}}}`: `(a?: ("x" | "y")[])`,
		`{"properties":{"a":{"type":"integer","enum":[1,2,3,4,5]}}}`:       `(a?: 1 | 2 | 3 | …)`,
		`{"properties":{"self":{"type":"array","items":{"$ref":"#"}}}}`:    `(self?: object[])`,
		`{"properties":{"a) [read-only]\n\u0085":{}}}`:                     `("a) [read-only]\n\u0085"?: any)`,

		`{"oneOf":[{"properties":{"kind":{"const":"a"}}},{"properties":{"kind":{"type":"string","enum":["b"]}}}]}`:               `(kind?: "a" | "b")`,
		`{"anyOf":[{"$ref":"#/$defs/a"},{"properties":{"v":{"type":"string"}}}],"$defs":{"a":{"properties":{"v":{"const":1}}}}}`: `(v?: 1 | string)`,
		`{"properties":{"a":{"anyOf":[{"items":{"const":"x"}},{"items":{"const":"y"}}]}}}`:                                       `(a?: ("x" | "y")[])`,
		`{"properties":{"n":{"type":"integer"}},"anyOf":[{"properties":{"n":{"minimum":1}}}]}`:                                   `(n?: integer)`,
	} {
		if got := Parse([]byte(schema)).Signature(); got != want {
			t.Errorf("%s: got %s, want %s", schema, got, want)
		}
	}
}

func TestAChoiceDoesNotDescribeItsField(t *testing.T) {
	for schema, want := range map[string]string{
		`{"oneOf":[{"const":"s","title":"Small"}]}`: "",
		`{"allOf":[{"title":"Size"}]}`:              "Size",
		`{"const":"s","title":"Size"}`:              "Size",
	} {
		if got := Parse([]byte(schema)).Get("title").Str; got != want {
			t.Errorf("%s: got %q, want %q", schema, got, want)
		}
	}
}

func TestAnExampleNumberFitsItsBounds(t *testing.T) {
	for keywords, want := range map[string]string{
		`"type":"integer","exclusiveMinimum":0`:                     "1",
		`"type":"integer","exclusiveMinimum":9007199254740992`:      "9007199254740993",
		`"type":"integer","minimum":0,"exclusiveMinimum":true`:      "1",
		`"type":"integer","minimum":5,"exclusiveMinimum":0`:         "5",
		`"type":"integer","minimum":0.5`:                            "1",
		`"type":"integer","exclusiveMaximum":0`:                     "-1",
		`"type":"integer","maximum":-2.5`:                           "-3",
		`"type":"integer","minimum":1,"multipleOf":5`:               "5",
		`"type":"number","exclusiveMinimum":0,"multipleOf":0.01`:    "0.01",
		`"type":"number","exclusiveMinimum":0,"exclusiveMaximum":1`: "0.5",
		`"type":"number","exclusiveMinimum":0,"maximum":0.2`:        "0.2",
		`"type":"number","exclusiveMinimum":-1`:                     "0",
		`"type":"number","minimum":1e999999999,"multipleOf":0`:      "0",
	} {
		if got := string(Parse([]byte(`{"required":["n"],"properties":{"n":{` + keywords + `}}}`)).Example()); got != `{"n":`+want+`}` {
			t.Errorf("%s: got %s, want %s", keywords, got, want)
		}
	}
}
