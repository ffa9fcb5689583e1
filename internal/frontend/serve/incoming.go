package serve

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// go-sdk decodes a client's message into typed structs. That rounds numbers, and
// fails on a field of the wrong type even if nobody reads it. The functions here
// prepare a message, so that neither happens.

// wrappedJSON is the one member of an object that carries JSON through go-sdk as a string.
const wrappedJSON = "prime/json"

// maxExactNumber is the largest whole number that a float64 tells from its neighbours.
const maxExactNumber = 1<<53 - 1

var errBadID = errors.New("the id must be a string, or a whole number that fits in 64 bits; nothing was sent")

// prepare returns a client's message as go-sdk should see it. It need not be valid JSON.
func prepare(message []byte) ([]byte, error) {
	view := rawjson.View(message)
	if id := view.Get("id"); id.Type == gjson.Number && !isInt64(id) {
		return nil, errBadID // The reply would bear another id, perhaps that of another request.
	}
	if view.Get("method").Str == "initialize" {
		message = replace(message, "params.capabilities", onlyElicitation)
		return replace(message, "params.clientInfo", onlyName), nil
	}
	message = replace(message, "params._meta.progressToken", wrapLongNumber)
	message = replace(message, "params.inputResponses."+questionKey+".content", wrapObject)
	return replace(message, "result.content", wrapObject), nil
}

// prepareBody is prepare for the body of an HTTP request, which may be a batch.
func prepareBody(body []byte) ([]byte, error) {
	view := rawjson.View(body)
	if !view.IsArray() || rawjson.Validate(body) != nil {
		return prepare(body)
	}
	var messages [][]byte
	for _, item := range view.ForEach {
		message, err := prepare(rawjson.Bytes(item))
		if err != nil {
			return nil, err
		}
		messages = append(messages, message)
	}
	return arrayOf(messages), nil
}

func isInt64(number gjson.Result) bool {
	_, err := strconv.ParseInt(number.Raw, 10, 64)
	return err == nil || number.Num == math.Trunc(number.Num) && math.Abs(number.Num) <= maxExactNumber
}

// replace edits the value at path, if message has one. edit returns the new JSON text.
func replace(message []byte, path string, edit func(gjson.Result) string) []byte {
	value := rawjson.View(message).Get(path)
	if !value.Exists() {
		return message
	}
	text := edit(value)
	if text == value.Raw {
		return message
	}
	return slices.Concat(message[:value.Index], []byte(text), message[value.Index+len(value.Raw):])
}

// onlyElicitation keeps the one capability of a client that prime uses.
func onlyElicitation(capabilities gjson.Result) string {
	elicitation := capabilities.Get("elicitation")
	if !elicitation.IsObject() {
		return "{}"
	}
	modes := editObject(elicitation, func(_ string, mode gjson.Result) string { return keepIf(mode.IsObject(), mode) })
	return `{"elicitation":` + modes + "}"
}

func onlyName(info gjson.Result) string { return `{"name":` + quote(info.Get("name").Str) + "}" }

func wrapLongNumber(value gjson.Result) string {
	if value.Type == gjson.Number && math.Abs(value.Num) > maxExactNumber {
		return wrap(value)
	}
	return value.Raw
}

func wrapObject(value gjson.Result) string {
	if value.IsObject() {
		return wrap(value)
	}
	return value.Raw
}

func wrap(value gjson.Result) string { return `{"` + wrappedJSON + `":` + quote(value.Raw) + "}" }

// unwrap returns the JSON that wrap put in a value, which go-sdk has since decoded.
func unwrap(value any) (raw json.RawMessage, wrapped bool) {
	object, _ := value.(map[string]any)
	text, _ := object[wrappedJSON].(string)
	return json.RawMessage(text), gjson.Valid(text)
}
