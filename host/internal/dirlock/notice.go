package dirlock

import "context"

type noticeKey struct{}

// WithNotice returns a context under which a long wait for a lock calls notify,
// to say whom it waits for.
func WithNotice(ctx context.Context, notify func(message string)) context.Context {
	return context.WithValue(ctx, noticeKey{}, notify)
}

// Notify passes message to the function that [WithNotice] put in ctx, if any.
func Notify(ctx context.Context, message string) {
	if notify, _ := ctx.Value(noticeKey{}).(func(string)); notify != nil {
		notify(message)
	}
}
