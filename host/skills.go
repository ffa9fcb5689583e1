package host

import (
	"context"
	"encoding/json"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/skills"
)

// Skills returns a connection's skills, as the server listed them. It reads none of their files.
func (h *Host) Skills(ctx context.Context, id string) ([]json.RawMessage, error) {
	return do(ctx, h, id, func(op *conn.Operation) ([]json.RawMessage, error) {
		all, err := skills.List(ctx, op)
		return redactEach(op, all), err
	})
}

// ReadSkill returns one file of a skill, as a resources/read result with one
// content. Its size and digest are those that the server listed, and so is the
// frontmatter of SKILL.md. skill is a name or a URI. file is a path in the skill
// or a URI, and SKILL.md if it is empty.
func (h *Host) ReadSkill(ctx context.Context, id, skill, file string) (json.RawMessage, error) {
	return do(ctx, h, id, func(op *conn.Operation) (json.RawMessage, error) { return skills.Read(ctx, op, skill, file) })
}
