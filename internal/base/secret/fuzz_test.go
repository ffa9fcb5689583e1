package secret

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func FuzzRedactJSON(f *testing.F) {
	const planted = "planted/value"
	f.Add(`{"a":"x planted/value y"}`)
	f.Add(`["\u0070lanted\/value", "\ud83d\ude00planted/value\\"]`)
	var set Set
	set.Add(planted)
	f.Fuzz(func(t *testing.T, text string) {
		if json.Unmarshal([]byte(text), new(any)) != nil {
			return
		}
		var value any
		if redacted := set.JSON([]byte(text)); json.Unmarshal(redacted, &value) != nil || strings.Contains(fmt.Sprint(value), planted) {
			t.Errorf("%s became %s", text, redacted)
		}
	})
}
