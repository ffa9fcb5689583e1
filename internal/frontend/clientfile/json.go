package clientfile

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/jsonc"
)

type jsonFormat struct{}

// Parse fails with a [*jsonc.SyntaxError].
func (jsonFormat) Parse(text []byte) (gjson.Result, error) {
	root, err := jsonc.Parse("", text, true)
	if root == nil {
		return gjson.Result{}, err
	}
	root.Minimize()
	return gjson.ParseBytes(root.Pack()), nil
}

func (jsonFormat) set(text []byte, path []string, value json.RawMessage) ([]byte, error) {
	doc, err := (&jsonc.Format{Lenient: true, FinalNewline: true}).Open(text)
	if err != nil {
		return nil, err
	}
	if value == nil {
		doc.Delete(path...)
	} else {
		err = doc.Set(value, path...)
	}
	return doc.Text(), err
}
