package cli

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// saveBlocks saves each content block that is not plain text, and names its file on stderr.
func (d *delivery) saveBlocks(source string, blocks []json.RawMessage) error {
	var failure error
	for _, raw := range blocks {
		if isText(raw) {
			continue
		}
		if err := d.save(source, blockContent(gjson.ParseBytes(raw))); err != nil {
			// Better an untidy stderr than a block that is gone.
			d.notes.notef("%s", termtext.JSON(raw))
			failure = fmt.Errorf("cannot save a block of the result, so it is printed above: %w", err)
		}
	}
	return failure
}

func isText(block json.RawMessage) bool {
	return gjson.GetBytes(block, "type").Str == "text" && gjson.GetBytes(block, "text").Type == gjson.String
}

// A content is the bytes of a block or resource.
type content struct {
	kind, mimeType string
	data           []byte
	binary         bool
}

// blockContent decodes a block. One that holds no data that we know is kept as its JSON.
func blockContent(block gjson.Result) content {
	kind := cmp.Or(block.Get("type").Str, "block")
	if kind == "resource" {
		return resourceContent(block.Get("resource"))
	}
	if data, ok := decodeBase64(block.Get("data")); ok && (kind == "image" || kind == "audio") {
		return content{kind, block.Get("mimeType").Str, data, true}
	}
	return content{kind, "application/json", []byte(block.Raw), false}
}

func resourceContent(resource gjson.Result) content {
	mimeType := resource.Get("mimeType").Str
	if text := resource.Get("text"); text.Type == gjson.String {
		return content{"resource", cmp.Or(mimeType, "text/plain"), []byte(text.Str), false}
	}
	if data, ok := decodeBase64(resource.Get("blob")); ok {
		return content{"resource", mimeType, data, true}
	}
	return content{"resource", "application/json", []byte(resource.Raw), false}
}

func decodeBase64(value gjson.Result) ([]byte, bool) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value.Str, "=\r\n"))
	return data, err == nil && value.Type == gjson.String
}

// save writes a private file in a new temporary directory. The server has no
// say in where it goes, and none in its name beyond letters and digits.
func (d *delivery) save(source string, c content) (err error) {
	if d.saveDir == "" {
		if d.saveDir, err = os.MkdirTemp("", "prime-"); err != nil {
			return err
		}
	}
	d.saved++
	path := filepath.Join(d.saveDir, fmt.Sprintf("%s-%d.%s", safeName(source), d.saved, extension(c.mimeType)))
	if err := os.WriteFile(path, c.data, 0o600); err != nil {
		return err
	}
	d.notes.notef("Saved %s (%s) to %s", safeName(c.kind), termtext.Count(len(c.data), "byte"), path)
	return nil
}

func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	return name[:min(len(name), 64)]
}

// extension picks from a fixed list, so that a server cannot name a file as a program.
func extension(mimeType string) string {
	mimeType, _, _ = strings.Cut(strings.ToLower(mimeType), ";")
	family, subtype, _ := strings.Cut(strings.TrimSpace(mimeType), "/")
	switch subtype = strings.TrimPrefix(subtype, "x-"); {
	case slices.Contains([]string{"png", "gif", "webp", "avif", "wav", "ogg", "flac", "mp3", "mp4", "webm", "json", "pdf", "csv", "zip"}, subtype):
		return subtype
	case subtype == "jpeg":
		return "jpg"
	case subtype == "svg+xml":
		return "svg"
	case subtype == "markdown":
		return "md"
	case family == "audio" && subtype == "mpeg":
		return "mp3"
	case family == "text":
		return "txt"
	}
	return "bin"
}
