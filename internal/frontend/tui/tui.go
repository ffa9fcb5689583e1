// Package tui is the service screen: there a person finds, connects and edits
// servers, and tries their tools.
//
// The screen is a stack of pages with the list at the bottom. Lookups read only
// files, and run between keys so that Enter acts on what was typed. Whatever
// may wait for a server or a lock runs as a [task], which Esc cancels.
package tui

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/prime-mcp/prime/host"
)

// Messages holds text that would tear the screen if it were printed. The zero
// value is ready to use, from any goroutine.
type Messages struct {
	// keep, if not zero, is how many of the latest are kept.
	keep     int
	mu       sync.Mutex
	messages []string
}

// Add is for [host.Options.Warn].
func (m *Messages) Add(message string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.messages = append(m.messages, message)
	if m.keep > 0 && len(m.messages) > m.keep {
		m.messages = m.messages[1:]
	}
}

// All returns the messages, oldest first.
func (m *Messages) All() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.messages)
}

func (m *Messages) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.messages = nil
}

// Run shows the screen on the process's terminal until the user leaves. After
// Ctrl-C, or when ctx ends, the error is [context.Canceled].
func Run(ctx context.Context, h *host.Host, warnings *Messages) error {
	ctx, cancel := context.WithCancel(ctx)
	s := newScreen(ctx, h, warnings)
	defer s.servers.Close()
	// A login that the user has approved is saved even if they leave at once.
	defer s.running.Wait()
	defer cancel()

	options := []tea.ProgramOption{tea.WithoutSignalHandler()}
	if os.Getenv("NO_COLOR") != "" { // bubbletea heeds only values that read as true.
		options = append(options, tea.WithColorProfile(colorprofile.ASCII))
	}
	program := tea.NewProgram(s, options...)
	s.send = program.Send
	defer context.AfterFunc(ctx, program.Quit)()

	_, err := program.Run()
	if errors.Is(err, tea.ErrInterrupted) || ctx.Err() != nil {
		return context.Canceled
	}
	return err
}
