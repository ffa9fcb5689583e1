package jsonfile

import "github.com/prime-mcp/prime/internal/base/jsonc"

const bom = jsonc.BOM

// A SyntaxError says where a file stops being a JSON object.
type SyntaxError = jsonc.SyntaxError

func (f *File) parse(data []byte) (*Document, error) {
	root, err := jsonc.Parse(f.Path, data, f.Lenient)
	if err != nil {
		return nil, err
	}
	return &Document{file: f, data: data, root: root}, nil
}
