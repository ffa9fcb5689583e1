package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// FuzzScan takes encoding/json as its oracle.
func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		``, ` {} `, `{"a":[1,-0.5e+3,true,null]}`, `{"a":1,}`, `{"a":01}`, `[1 2]`, `{} {}`, `"\u12"`, `"a\"b"`, `-`, `1.`, `1e`, `nul`,
		"\"line\nbreak\"", "\"caf\xe9\"", `"a string of over sixteen bytes\\"`, "\"a control character \x1f far inside\"",
		`{ "a" : {"b":1} , "\u0061":[{"c":2}], "é":"ünïcode of some length"}`, "[1]\x00",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		members, valid := Scan(data)
		if valid != json.Valid(data) {
			t.Fatalf("Scan(%q) says that valid is %v", data, valid)
		}
		var want, got map[string]json.RawMessage
		if json.Unmarshal(data, &want) != nil {
			want = nil
		}
		if err := json.Unmarshal(members.Bytes(), &got); err != nil || len(got) != len(want) {
			t.Fatalf("the members of %q are %q", data, members.Bytes())
		}
		for name, value := range want {
			if !bytes.Equal(got[name], value) {
				t.Errorf("in %q, %q is %q", data, name, got[name])
			}
		}
	})
}

func TestDepthLimitIsThatOfEncodingJSON(t *testing.T) {
	for _, depth := range []int{MaxDepth, MaxDepth + 1, 16 << 20} {
		data := []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth))
		_, valid := Scan(data)
		if want := json.Valid(data); valid != want || errors.Is(Validate(data), ErrTooDeep) == want {
			t.Errorf("at a depth of %d, valid is %v", depth, valid)
		}
	}
}

func TestWithChangesOneMemberOfACopy(t *testing.T) {
	const text = `{"z":9007199254740993,"\u0061":1e400}`
	original := ParseObject([]byte(text))
	changed := original.With("a", []byte("2")).With("new", []byte(`"x"`))
	if got, want := string(changed.Bytes()), `{"z":9007199254740993,"\u0061":2,"new":"x"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := string(original.Bytes()); got != text {
		t.Errorf("the original became %s", got)
	}
}

func TestEditsReachEveryMemberOfAName(t *testing.T) {
	object := ParseObject([]byte(`{"a":1,"b":null,"a":2}`))
	dropNull := func(_ string, value gjson.Result) string { return strings.TrimPrefix(value.Raw, "null") }
	changed := object.Edit(dropNull).With("a", []byte("3")).WithDefault("a", []byte("4")).WithDefault("b", []byte("5"))
	if got, want := string(changed.Bytes()), `{"a":3,"a":3,"b":5}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func BenchmarkScan(b *testing.B) {
	for name, unit := range map[string]string{
		"plain text": `"` + strings.Repeat("x", 1<<20) + `"`,
		"prose":      `"` + strings.Repeat(`A line with ünïcode and \"quotes\" in it.\n`, 1<<14) + `"`,
		"records":    `{"id":1234,"name":"a name","tags":["one","two"],"ok":true}`,
	} {
		data := []byte("[" + strings.Repeat(unit+",", 8<<20/len(unit)) + "0]")
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				Scan(data)
			}
		})
		b.Run(name+" with json.Valid", func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				json.Valid(data)
			}
		})
	}
}
