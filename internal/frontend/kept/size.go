package kept

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// ParseLimit reads a size such as 50000, 48KiB, 48k or 1.5MB.
func ParseLimit(text string) (int, error) {
	number := strings.TrimRightFunc(text, unicode.IsLetter)
	unit, known := map[string]float64{
		"": 1, "b": 1,
		"k": 1 << 10, "kib": 1 << 10, "kb": 1e3,
		"m": 1 << 20, "mib": 1 << 20, "mb": 1e6,
		"g": 1 << 30, "gib": 1 << 30, "gb": 1e9,
	}[strings.ToLower(text[len(number):])]
	count, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if isSize := known && err == nil && count >= 0; !isSize {
		return 0, fmt.Errorf("%q is not a size such as 48KiB or 2MB", text)
	}
	return int(min(math.Ceil(count*unit), math.MaxInt32)), nil
}
