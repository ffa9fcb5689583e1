package skills

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/tidwall/gjson"
)

// accepts reports whether sent passes for a SKILL.md that was listed as file, with that name.
func accepts(name string, file, sent []byte) bool {
	const uri = "skill://a/SKILL.md"
	entry := fmt.Sprintf(`{"uri":%q,"frontmatter":{"name":%q}}`, uri, name)
	listed := fmt.Sprintf(`{"uri":%q,"size":%d,"digest":"sha256:%x"}`, uri, len(file), sha256.Sum256(file))
	result := fmt.Appendf(nil, `{"contents":[{"uri":%q,"blob":%q}]}`, uri, base64.StdEncoding.EncodeToString(sent))
	_, err := verify(gjson.Parse(entry), gjson.Parse(listed), result)
	return err == nil
}

func FuzzVerify(f *testing.F) {
	f.Add([]byte("---\nname: a\n---\nbody"))
	f.Add([]byte("\uFEFF---\r\nname: 'b'\r\n---\r\n"))
	f.Add([]byte("---\nx: &x [*x]\n<<: {name: a}\n2026-01-02: !!binary =\n---\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if accepts("a", text, text) && accepts("b", text, text) {
			t.Error("one file passed under two names")
		}
		file := append([]byte("---\nname: a\n---\n"), text...)
		if !accepts("a", file, file) {
			t.Error("the body changed how the frontmatter is read")
		}
		if accepts("a", file, append(file[:len(file)-1:len(file)-1], file[len(file)-1]^1)) {
			t.Error("a changed file passed")
		}
	})
}
