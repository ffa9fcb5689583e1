package serve

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/kept"
)

// shortened puts a preview in the place of a result that is over the limit.
func (c *caller) shortened(result json.RawMessage, err error) (json.RawMessage, error) {
	return json.RawMessage(c.results.Shorten(c.ctx, host.Result(result), c.opts.MaxResult)), err
}

func (c *caller) readResult(arguments gjson.Result) (json.RawMessage, error) {
	part, err := c.results.Read(c.ctx, kept.Request{
		ID:     arguments.Get("resultId").Str,
		Offset: arguments.Get("offset").Int(),
		Find:   arguments.Get("find").Str,
		Path:   arguments.Get("path").Str,
	}, c.opts.MaxResult)
	if err != nil {
		// The usual words about whether the call ran would be taken for the tool's.
		return withDefault(textResult("read_result: "+err.Error()+"."), "isError", "true"), nil
	}
	return json.RawMessage(part), nil
}
