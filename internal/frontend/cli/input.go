package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/prime-mcp/prime/internal/base/textfile"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// readFile reads a text file, or stdin if path is "-", as any byte-order mark says.
// It stops once no message could hold the data, as the input may have no end.
func readFile(ctx context.Context, path string) ([]byte, error) {
	const pastAnyMessage = 65 << 20
	return abandonable(ctx, 0, func() (data []byte, err error) {
		file := os.Stdin
		if path != "-" {
			// The shell leaves ~ alone after "@" or "@=".
			name, _ := tilde.Expand(path)
			if file, err = os.Open(name); err != nil {
				return nil, err
			}
			defer file.Close()
		}
		text := textfile.NewReader(file)
		if data, err = io.ReadAll(io.LimitReader(text, pastAnyMessage)); len(data) == pastAnyMessage {
			return nil, errors.New("it is over the limit of 64 MiB for one message")
		}
		return data, err
	})
}
