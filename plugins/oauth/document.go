package oauth

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// maxSeconds keeps a provider's idea of "for ever" within a time.Duration.
const maxSeconds = 100 * 365 * 24 * 60 * 60

// A document is a JSON object from a provider or a server. Each member is read
// only when it is needed, in whatever type it came, so that one odd member
// cannot cost us the others. A member that makes no sense counts as absent.
type document struct{ root gjson.Result }

// parseDocument reads JSON, whatever its Content-Type said. It also reads a
// form, which is how GitHub sends tokens, though RFC 6749, section 5.1, wants JSON.
func parseDocument(body []byte) document {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	if bytes.HasPrefix(body, []byte("{")) {
		return document{gjson.ParseBytes(body)}
	}
	form, err := url.ParseQuery(string(body))
	isOAuthReply := form.Has("access_token") || form.Has("device_code") || form.Has("error")
	if err != nil || !isOAuthReply {
		return document{}
	}
	return documentOf(form)
}

func documentOf(form url.Values) document {
	encoded, _ := json.Marshal(form) // Strings always encode.
	return document{gjson.ParseBytes(encoded)}
}

func (d document) exists() bool { return d.root.IsObject() }

// has reports whether a member came in just this type. No member of a form does.
func (d document) has(name string, kind gjson.Type) bool { return d.root.Get(name).Type == kind }

func (d document) hasOrLacks(name string, kind gjson.Type) bool {
	return d.has(name, kind) || !d.root.Get(name).Exists()
}

// values returns a member's strings, numbers and booleans, be there one or an array.
func (d document) values(name string) []string {
	var values []string
	for _, value := range d.root.Get(name).Array() {
		text := strings.TrimSpace(value.String())
		if text != "" && value.Type != gjson.JSON {
			values = append(values, text)
		}
	}
	return values
}

// text returns a member's first value.
func (d document) text(name string) string {
	values := d.values(name)
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// words returns a list that came as an array, or as one string with spaces.
func (d document) words(name string) []string {
	return strings.Fields(strings.Join(d.values(name), " "))
}

func (d document) flag(name string) bool {
	return gjson.Result{Type: gjson.String, Str: d.text(name)}.Bool()
}

// seconds returns a positive duration, or zero.
func (d document) seconds(name string) time.Duration {
	seconds := gjson.Parse(d.text(name)).Num
	if seconds > 0 {
		return time.Duration(min(seconds, maxSeconds) * float64(time.Second))
	}
	return 0
}
