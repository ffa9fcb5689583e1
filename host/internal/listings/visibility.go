package listings

import (
	"bytes"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// IsForModels reports whether a tool's visibility, as MCP Apps defines it, includes the model.
func IsForModels(definition []byte) bool {
	// The search spares most definitions a parse.
	if !bytes.Contains(definition, []byte("visibility")) {
		return true
	}
	visibility := rawjson.View(definition).Get("_meta.ui.visibility")
	return !visibility.IsArray() || slices.ContainsFunc(visibility.Array(), func(who gjson.Result) bool { return who.Str == "model" })
}
