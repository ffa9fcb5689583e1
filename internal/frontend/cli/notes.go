package cli

import (
	"fmt"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// notes are the lines for a person that go to stderr. They never hold control codes.
type notes struct {
	out    *output
	status *statusLine
}

// notef writes a line, after whatever stdout still holds.
func (n *notes) notef(format string, args ...any) {
	_ = n.out.flush() // The last flush reports a failure.
	n.status.above(termtext.Clean(fmt.Sprintf(format, args...)) + "\n")
}

// noteAll writes each line that is not empty.
func (n *notes) noteAll(lines ...string) {
	for _, line := range lines {
		if line != "" {
			n.notef("%s", line)
		}
	}
}

// warn writes a warning. Unlike notef, it may be called from any goroutine.
func (n *notes) warn(message string) {
	n.status.above("prime: warning: " + termtext.Clean(message) + "\n")
}
