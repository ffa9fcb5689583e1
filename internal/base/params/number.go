package params

import (
	"cmp"
	"encoding/json"
	"math"
	"math/big"
	"slices"

	"github.com/tidwall/gjson"
)

// exampleNumber returns a plain number within the schema's bounds, or 0 if there is none.
func (s Schema) exampleNumber(integer bool) json.RawMessage {
	low, high := s.bound("minimum", "exclusiveMinimum", 1), s.bound("maximum", "exclusiveMaximum", -1)
	step := s.number("multipleOf")
	if step != nil && step.Sign() <= 0 {
		step = nil
	}
	one := big.NewRat(1, 1)
	if integer {
		step = new(big.Rat).SetInt(cmp.Or(step, one).Num())
	}

	candidates := []*big.Rat{low.value, new(big.Rat), low.nextInside(cmp.Or(step, one)), high.value, high.nextInside(cmp.Or(step, one))}
	if low.value != nil && high.value != nil {
		middle := new(big.Rat).Add(low.value, high.value)
		candidates = append(candidates, middle.Quo(middle, big.NewRat(2, 1)))
	}
	i := slices.IndexFunc(candidates, func(n *big.Rat) bool {
		return n != nil && low.allows(n) && high.allows(n) && (step == nil || new(big.Rat).Quo(n, step).IsInt())
	})
	if i < 0 {
		return json.RawMessage("0")
	}
	decimals, _ := candidates[i].FloatPrec()
	return json.RawMessage(candidates[i].FloatString(decimals))
}

// A bound is one end of a range. It has no value if the range is open there.
type bound struct {
	value     *big.Rat
	exclusive bool
	// inward is 1 for a minimum, and -1 for a maximum.
	inward int
}

func (s Schema) bound(keyword, exclusiveKeyword string, inward int) bound {
	// In JSON Schema draft 4 and OpenAPI 3.0 the exclusive keyword is a boolean.
	b := bound{s.number(keyword), s.Get(exclusiveKeyword).Type == gjson.True, inward}
	if value := s.number(exclusiveKeyword); value != nil && b.allows(value) {
		return bound{value, true, inward}
	}
	return b
}

func (b bound) allows(n *big.Rat) bool {
	return b.value == nil || n.Cmp(b.value) == b.inward || (n.Cmp(b.value) == 0 && !b.exclusive)
}

// nextInside returns the first multiple of step past the bound.
func (b bound) nextInside(step *big.Rat) *big.Rat {
	if b.value == nil {
		return nil
	}
	stride := new(big.Rat).Mul(step, big.NewRat(int64(b.inward), 1))
	steps := new(big.Rat).Quo(b.value, stride)
	whole := new(big.Int).Div(steps.Num(), steps.Denom())
	return stride.Mul(stride, steps.SetInt(whole.Add(whole, big.NewInt(1))))
}

// number returns a keyword's exact value, or nil if it is no number of a sensible size.
func (s Schema) number(keyword string) *big.Rat {
	value := s.Get(keyword)
	if value.Type != gjson.Number || !isShortJSON(value) || math.IsInf(value.Num, 0) {
		return nil
	}
	if value.Num == 0 {
		return new(big.Rat) // However long its exponent.
	}
	exact, _ := new(big.Rat).SetString(value.Raw)
	return exact
}
