package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A prompter asks questions on stderr and reads the replies from stdin.
type prompter struct {
	// tty is set if stdin is a terminal.
	tty    bool
	out    *output
	status *statusLine
	typed  <-chan string
}

// interactive reports whether a person is there to ask. Check it before asking.
func (p *prompter) interactive() bool { return p.tty && p.status.tty }

// ask returns the reply to a prompt, or io.EOF if the person types Ctrl-D.
func (p *prompter) ask(ctx context.Context, prompt string) (string, error) {
	_ = p.out.flush() // The last flush reports a failure.
	p.status.above(termtext.Clean(prompt))
	select {
	case line, ok := <-p.lines():
		if ok {
			return line, nil
		}
		p.status.above("\n")
		return "", io.EOF
	case <-ctx.Done():
		p.status.above("\n")
		return "", ctx.Err()
	}
}

// askHidden is ask for a secret: the terminal does not show what is typed.
func (p *prompter) askHidden(ctx context.Context, prompt string) (string, error) {
	restore, err := system.HideTyping()
	if err != nil {
		return "", fmt.Errorf("cannot hide what you type: %w", err)
	}
	defer restore()
	reply, err := p.ask(ctx, prompt)
	if err != nil {
		return "", err
	}
	p.status.above("\n")
	// The terminal drops the rest of a longer line, and nobody would see that.
	if len(reply) >= system.LongestTypedLine {
		return "", usagef("a terminal takes fewer than %d bytes on a line; pipe a longer value to stdin", system.LongestTypedLine)
	}
	return reply, nil
}

// confirm asks a question whose answer is no unless the person says yes.
func (p *prompter) confirm(ctx context.Context, question string) (bool, error) {
	agreed, _ := p.askYesNo(ctx, question, false)
	return agreed, ctx.Err()
}

// require is confirm for a command that fails, with the words in refusal, unless the person agrees.
func (p *prompter) require(ctx context.Context, question, refusal string) error {
	agreed, err := p.confirm(ctx, question)
	if err == nil && !agreed {
		return errors.New(refusal)
	}
	return err
}

// askYesNo asks until the reply is yes, no or empty. An empty reply means fallback.
func (p *prompter) askYesNo(ctx context.Context, question string, fallback bool) (bool, error) {
	choices := " [y/N] "
	if fallback {
		choices = " [Y/n] "
	}
	for {
		reply, err := p.ask(ctx, question+choices)
		if err != nil {
			return false, err
		}
		switch strings.ToLower(strings.TrimSpace(reply)) {
		case "":
			return fallback, nil
		case "y", "yes":
			return true, nil
		case "n", "no":
			return false, nil
		}
	}
}

// lines delivers the lines of stdin, and is closed at its end.
func (p *prompter) lines() <-chan string {
	if p.typed == nil {
		typed := make(chan string)
		p.typed = typed
		go func() {
			defer close(typed)
			scanner := bufio.NewScanner(os.Stdin)
			scanner.Buffer(nil, 1<<20)
			for scanner.Scan() {
				typed <- scanner.Text()
			}
		}()
	}
	return p.typed
}

// foregroundLines is lines, or nil in a background job, which the system would
// stop if it read the terminal.
func (p *prompter) foregroundLines() <-chan string {
	if system.InBackground() {
		return nil
	}
	return p.lines()
}
