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

// Warnings holds a host's warnings, which would tear the screen if they were
// printed. The zero value is ready to use.
type Warnings struct {
	mu       sync.Mutex
	messages []string
}

// Add is for [host.Options.Warn].
func (w *Warnings) Add(message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.messages = append(w.messages, message)
}

// All returns the warnings so far, oldest first.
func (w *Warnings) All() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.messages)
}

// Run shows the screen on the process's terminal until the user leaves. After
// Ctrl-C, or when ctx ends, the error is [context.Canceled].
func Run(ctx context.Context, h *host.Host, warnings *Warnings) error {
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
