package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/prime-mcp/prime/internal/base/textfile"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// readFile reads a text file, or stdin if path is "-". The input may have no end,
// so it stops once no message could hold the data.
func readFile(ctx context.Context, path string) ([]byte, error) {
	const pastAnyMessage = 65 << 20
	return abandonable(ctx, 0, func() ([]byte, error) {
		file, err := openInput(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		data, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), pastAnyMessage))
		if len(data) == pastAnyMessage {
			return nil, errors.New("it is over the limit of 64 MiB for one message")
		}
		return data, err
	})
}

func openInput(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(os.Stdin), nil
	}
	// The shell leaves ~ alone after "@" or "@=".
	name, _ := tilde.Expand(path)
	return os.Open(name)
}
