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
