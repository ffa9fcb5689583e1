package params

import (
	"slices"
	"strings"
	"testing"
)

const orderSchema = `{"required":["buyer"],"properties":{
	"buyer":{"$ref":"#/$defs/person"},
	"buyer.note":{"type":"string"},
	"labels":{"type":"object","additionalProperties":{"type":"integer"}},
	"lines":{"type":"array","items":{"properties":{"sku":{"examples":["A-1"]},"size":{"enum":["s","l"]}}}},
	"title":{"type":"string"}},
"$defs":{"person":{"type":"object","required":["name"],"properties":{
	"name":{"type":"string"},"age":{"type":"integer","minimum":1},"tags":{"type":"array"},
	"address":{"anyOf":[{"properties":{"city":{"type":"string"}}},{"type":"null"}],"default":null},
	"friend":{"$ref":"#/$defs/person"}}}}}`

func order(start, words string) (*Object, error) {
	o, err := ParseObject([]byte(start))
	for text := range strings.FieldsSeq(words) {
		if word, _ := ParseWord(text); err == nil {
			err = o.Add(Parse([]byte(orderSchema)), word)
		}
	}
	return &o, err
}

func TestADotLeadsIntoADeclaredObject(t *testing.T) {
	for _, c := range []struct{ start, words, want string }{
		{`{}`, `buyer.age=7 title=x buyer.name=007`, `{"buyer":{"age":7,"name":"007"},"title":"x"}`},
		{`{}`, `buyer.friend.address.city=Oslo`, `{"buyer":{"friend":{"address":{"city":"Oslo"}}}}`},
		{`{}`, `buyer.tags=a buyer.tags=b`, `{"buyer":{"tags":["a","b"]}}`},
		{`{"buyer":{"z":1.0,"age":1}}`, `buyer.age=7`, `{"buyer":{"z":1.0,"age":7}}`},
		{`{"buyer":null}`, `buyer.age=7`, `{"buyer":{"age":7}}`},
		{`{}`, `buyer:={"name":"Ada"} buyer.age=7`, `{"buyer":{"name":"Ada","age":7}}`},
		{`{}`, `labels.example.com/tier=2`, `{"labels":{"example.com/tier":2}}`},

		{`{}`, `buyer.note=7`, `{"buyer.note":"7"}`},
		{`{}`, `other.age=7 title.x=1 buyer.=2`, `{"other.age":"7","title.x":"1","buyer.":"2"}`},

		{`{}`, `buyer.age=old`, `buyer.age takes integer`},
		{`{}`, `buyer.age=7 buyer.age=8`, `buyer.age is given twice`},
		{`{}`, `buyer.age=7 buyer:={}`, `buyer is given twice`},
		{`{}`, `buyer:=5 buyer.age=7`, `buyer.age is a member of buyer, which must be a JSON object`},
	} {
		o, err := order(c.start, c.words)
		if got := outcome(o.JSON(), err); got != c.want {
			t.Errorf("%s and %s: got %s, want %s", c.start, c.words, got, c.want)
		}
	}
}

func TestMistakesInANestedObjectAreNamedInFull(t *testing.T) {
	schema := Parse([]byte(orderSchema))
	o, _ := order(`{}`, `buyer.nmae=Ada`)
	if missing := o.Missing(schema); !slices.Equal(missing, []string{"buyer.name"}) {
		t.Errorf("missing %q", missing)
	}
	if name, near := o.Misspelt(schema); name != "buyer.nmae" || near != "buyer.name" {
		t.Errorf("%q is taken for %q", name, near)
	}
}

func TestExample(t *testing.T) {
	for schema, want := range map[string]string{
		orderSchema: `{"buyer":{"name":"...","age":1,"tags":["..."],"address":{"city":"..."}},"lines":[{"sku":"A-1","size":"s"}]}`,
		`{"required":["next"],"properties":{"next":{"$ref":"#"}}}`:                                        `{"next":{}}`,
		`{"required":["rows"],"properties":{"rows":{"items":{"$ref":"#/properties/rows"}}}}`:              `{"rows":[[]]}`,
		`{"properties":{"a":{"properties":{"free":{"type":"object"},"on":{"type":["null","boolean"]}}}}}`: `{"a":{"free":{},"on":false}}`,
	} {
		if got := string(Parse([]byte(schema)).Example()); got != want {
			t.Errorf("%s:\n got %s\nwant %s", schema, got, want)
		}
	}
}

func TestJSONThatIsTooDeepNamesTheLimit(t *testing.T) {
	deep := strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001)
	for _, c := range [][2]string{{`{"a":` + deep + `}`, ``}, {`{}`, `a:=` + deep}, {`{}`, `lines=` + deep}} {
		if _, err := order(c[0], c[1]); err == nil || !strings.Contains(err.Error(), "limit of 10,000 levels") {
			t.Errorf("%.12s and %.12s: %v", c[0], c[1], err)
		}
	}
}
