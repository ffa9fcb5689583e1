package bridge

import (
	"bufio"
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"
)

func written(l line) []byte {
	var out bytes.Buffer
	w := bufio.NewWriter(&out)
	l.writeTo(w)
	w.Flush()
	return out.Bytes()
}

func wantOneLine(t *testing.T, text []byte) {
	t.Helper()
	if !json.Valid(text) || bytes.IndexByte(text, '\n') != len(text)-1 {
		t.Fatalf("not one line of JSON: %q", text)
	}
}

// FuzzParse checks that any line gets a reply that is one line of JSON.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"call","params":{"connection":"a","tool":"b","arguments":{"n":1e400}}}`,
		`{"id":"\u0041","method":"hello","params":{"protocol":1,"caller":{"dir":"/\udcff\ud83d\ude00\ud83d","env":{"A":"\n","B":null}}}}`,
		`{"method":"cancel","params":{"id":[1]}}`, `{"id":"q1","result":{"action":"accept"}}`, `{"id":"q1","error":7}`,
		`{"id":12`, `{"id":"a\"`, `{"id":-,"method":`, `{"id":[],"method":1}`, `[]`, `null`, "{\"id\":\"\xff\",",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := parse(text)
		if err != nil {
			wantOneLine(t, written(errorLine(m.ID, err)))
			return
		}
		if !json.Valid(text) || m.Params.Arguments != nil && !bytes.Contains(text, m.Params.Arguments) {
			t.Fatalf("accepted %q, with arguments %q", text, m.Params.Arguments)
		}
		if m.ID != "" {
			wantOneLine(t, written(resultLine(m.ID, struct{}{})))
		}
	})
}

func FuzzExactResults(f *testing.F) {
	for _, seed := range []string{"1", "[\r\n1,\r \r\t\n\t2\n]", "\n{\"a\\n\":\r\r\n\n \"\\r \"}\r"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		if !json.Valid(raw) {
			return
		}
		l := line{raw: list{raw}, exact: true}
		text := written(l)
		wantOneLine(t, text)
		if got := restoreBreaks(text[:len(text)-1]); !bytes.Equal(got, raw) {
			t.Fatalf("%q came back as %q", raw, got)
		}
	})
}

func FuzzOSString(f *testing.F) {
	for _, seed := range []string{"", "caf\xe9", "é😀\uFFFD\"\\\n/", "\xed\xa0\xbd\xff", `\udcff`, "<\u2028\b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		encodings := [][]byte{marshal(osString(s))}
		if utf8.ValidString(s) {
			encodings = append(encodings, marshal(s))
		}
		for _, encoded := range encodings {
			var got osString
			if err := json.Unmarshal(encoded, &got); err != nil || string(got) != s {
				t.Fatalf("%q came back from %s as %q, %v", s, encoded, got, err)
			}
		}
	})
}

func TestOSStringReadsWhatPythonWrites(t *testing.T) {
	var got osString
	// The second half of this pair is also the escape of a stray byte.
	if err := json.Unmarshal([]byte(`"\ud83d\udca9 caf\udce9\/"`), &got); err != nil || got != "💩 caf\xe9/" {
		t.Errorf("got %q, %v", got, err)
	}
}
