package catalog

import (
	"encoding/json"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func templated(options string, field Field) *Entry {
	field.ID, field.Label = "v", "Value"
	return &Entry{ID: "birch", Transport: Binding{Plugin: "any", Options: json.RawMessage(options)}, Setup: &Setup{Fields: []Field{field}}}
}

func TestFillKeepsAValueInItsPlace(t *testing.T) {
	for _, test := range []struct{ options, value, want, wantErr string }{
		{`{"url":"https://{v}/mcp"}`, "a.example:8443", `{"url":"https://a.example:8443/mcp"}`, ""},
		{`{"url":"https://{v}/mcp"}`, " https://A.example/ ", `{"url":"https://a.example/mcp"}`, ""},
		{`{"url":"https://{v}/mcp"}`, "a.example/other", "", "must be a host name"},
		{`{"url":"https://{v}/mcp"}`, "me@a.example", "", "must be a host name"},
		{`{"url":"https://{v}:8443/mcp"}`, "a.example", `{"url":"https://a.example:8443/mcp"}`, ""},
		{`{"url":"https://a.example:{v}/mcp"}`, "1@b.example", "", "must be a port"},
		{`{"url":"https://{v}.a.example/mcp"}`, "eu-1", `{"url":"https://eu-1.a.example/mcp"}`, ""},
		{`{"url":"https://{v}.a.example/mcp"}`, "b.example#", "", "one part of a host name"},
		{`{"url":"https://a.example/{v}/mcp"}`, "a b?c#d", `{"url":"https://a.example/a%20b%3Fc%23d/mcp"}`, ""},
		{`{"url":"https://a.example/{v}/mcp"}`, "..", "", "one segment"},
		{`{"url":"https://a.example/{v}/mcp"}`, "a/b", "", "one segment"},
		{`{"url":"https://a.example/?a={v}&b=1"}`, "1&c=2", `{"url":"https://a.example/?a=1%26c%3D2&b=1"}`, ""},
		{`{"url":"{v}"}`, "https://a.example/mcp", `{"url":"https://a.example/mcp"}`, ""},
		{`{"url":"{v}"}`, "http://a.example/mcp", "", "must use https"},
		{`{"args":["{v}","{other}"]}`, `/a "b" {v}`, `{"args":["/a \"b\" {v}","{other}"]}`, ""},
		{`{"args":["{v}"]}`, "--all", "", "read as an option"},
		{`{"values":{"X":"{v}"}}`, "a\r\nY: b", "", "one line"},
		{`{"z":9007199254740993,"a":["{v}",1.0,null,{}]}`, "é", `{"z":9007199254740993,"a":["é",1.0,null,{}]}`, ""},
		{`{"a":"{v}"}`, " ", "", "birch needs a value for v (Value)"},
	} {
		e := templated(test.options, Field{})
		filled, err := e.Fill(map[string]string{"v": test.value})
		switch {
		case test.wantErr != "":
			if err == nil || !strings.Contains(err.Error(), test.wantErr) {
				t.Errorf("%s with %q: error %v, want %q", test.options, test.value, err, test.wantErr)
			}
		case err != nil:
			t.Errorf("%s with %q: %v", test.options, test.value, err)
		case string(filled.Transport.Options) != test.want || filled.Setup != nil:
			t.Errorf("%s with %q: got %s, setup %v", test.options, test.value, filled.Transport.Options, filled.Setup)
		}
		if string(e.Transport.Options) != test.options || e.Setup == nil {
			t.Errorf("Fill changed its receiver %s", test.options)
		}
	}
}

func TestFillNeverReshapesAURL(t *testing.T) {
	const alphabet = `ab1./\?#@:%&= {}`
	e := templated(`{"url":"https://{v}.a.example/{v}/mcp?q={v}"}`, Field{})
	inPath := templated(`{"url":"https://x.a.example/{v}/mcp?q={v}"}`, Field{})
	random := rand.New(rand.NewPCG(1, 2))
	accepted := 0
	for range 2000 {
		value := make([]byte, 1+random.IntN(4))
		for i := range value {
			value[i] = alphabet[random.IntN(len(alphabet))]
		}
		for _, e := range []*Entry{e, inPath} {
			filled, err := e.Fill(map[string]string{"v": string(value)})
			if err != nil {
				continue
			}
			accepted++
			want := strings.TrimSpace(string(value))
			u, err := url.Parse(gjson.GetBytes(filled.Transport.Options, "url").Str)
			if err != nil || u.User != nil || u.Fragment != "" || !strings.HasSuffix(u.Host, ".a.example") ||
				u.JoinPath().Path != "/"+want+"/mcp" || len(u.Query()) != 1 || u.Query().Get("q") != want {
				t.Fatalf("%q gave %s", value, filled.Transport.Options)
			}
		}
	}
	if accepted < 500 {
		t.Errorf("only %d values were accepted", accepted)
	}
}

func TestFillTakesOnlyAVariableNameForASecret(t *testing.T) {
	github, _ := Bundled("github")
	for _, value := range []string{"sk-live-1", "ghp_" + strings.Repeat("a1B", 12), "$GITHUB_TOKEN", "1ST", "A=b"} {
		_, err := github.Fill(map[string]string{"token": value})
		if err == nil || strings.Contains(err.Error(), value) || !strings.Contains(err.Error(), "token takes the name") {
			t.Errorf("%q: error %v", value, err)
		}
	}
	for _, value := range []string{"GITHUB_PERSONAL_ACCESS_TOKEN_2", "gh_token"} {
		filled, err := github.Fill(map[string]string{"token": value})
		if err != nil || string(filled.Auth.Options) != `{"variable":"`+value+`"}` {
			t.Errorf("%q: got %+v, %v", value, filled, err)
		}
	}
}

func TestFillDropsTheOptionsOfUnsetFields(t *testing.T) {
	for options, want := range map[string]string{
		`{"a":"1","b":"{v}"}`:                 `{"a":"1"}`,
		`{"values":{"X":"{v}"}}`:              ``,
		`{"args":["run","--team={v}"],"n":1}`: `{"args":["run"],"n":1}`,
	} {
		filled, err := templated(options, Field{Optional: true}).Fill(nil)
		if err != nil || string(filled.Transport.Options) != want {
			t.Errorf("%s: got %+v, %v", options, filled, err)
		}
	}
}

func TestFillNamesUnknownAndMissingFields(t *testing.T) {
	for _, test := range []struct {
		service string
		values  map[string]string
		want    string
	}{
		{"sourcegraph", nil, "sourcegraph needs a value for host (Host name of your instance), token (Access token)"},
		{"sourcegraph", map[string]string{"hots": "x"}, `sourcegraph has no field "hots": it takes host, token`},
		{"notion", map[string]string{"host": "x"}, `notion has no field "host": it takes none`},
	} {
		e, _ := Bundled(test.service)
		if _, err := e.Fill(test.values); err == nil || err.Error() != test.want {
			t.Errorf("error %v, want %s", err, test.want)
		}
	}
}
