// Package pb holds the code generated from sdk/proto/plugin.proto.
package pb

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
)

// Errorf makes an error of the given kind.
func Errorf(kind Error_Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// ErrorFrom returns a copy of the Error in err's chain, or else describes err
// as an error of the given kind. Its text is valid UTF-8, as protobuf demands.
func ErrorFrom(err error, otherwise Error_Kind) *Error {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		e = &Error{Kind: otherwise, Message: err.Error()}
	}
	e = proto.CloneOf(e)
	e.Message, e.Hint, e.Detail = ValidText(e.Message), ValidText(e.Hint), ValidText(e.Detail)
	return e
}

// ValidText makes s fit for a string field.
func ValidText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
