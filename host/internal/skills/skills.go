// Package skills loads a server's skills, and checks each file against what the
// server listed. Nothing is fetched ahead, and nothing is run.
package skills

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/sdk"
)

const mainFile = "SKILL.md"

// List returns a server's skills, as it sent them.
func List(ctx context.Context, op *conn.Operation) ([]json.RawMessage, error) {
	if err := op.Target.Transport.Require(sdk.FeatureAnyMethod, "skills"); err != nil {
		return nil, failure.From(err).In(op.Target.ID, failure.StepPlugins)
	}
	return op.List(ctx, conn.Skills)
}

// Read returns the result of reading one file of a skill, once it has been
// verified. name is the skill's name or URI. file is a URI or a path in the
// skill, and SKILL.md if it is empty.
func Read(ctx context.Context, op *conn.Operation, name, file string) (json.RawMessage, error) {
	entry, err := find(ctx, op, name)
	if err != nil {
		return nil, err
	}
	listed, err := findFile(entry, file)
	if err != nil {
		return nil, failure.From(err).In(op.Target.ID, failure.StepRequest)
	}
	uri := listed.Get("uri").Str
	result, err := op.Request(ctx, "resources/read", resolve.Marshal(map[string]string{"uri": uri}), conn.CallOptions{})
	if err != nil {
		return nil, err
	}
	verified, err := verify(entry, listed, result)
	if err != nil {
		return nil, failure.New(failure.Failed, "%s failed verification: %v", uri, err).In(op.Target.ID, failure.StepRequest).
			WithHint("The skill may have just changed, so try once more. If it fails again, do not use it.")
	}
	return verified, nil
}

func find(ctx context.Context, op *conn.Operation, name string) (gjson.Result, error) {
	all, err := List(ctx, op)
	if err != nil {
		return gjson.Result{}, err
	}
	var named []gjson.Result
	var names, uris []string
	for _, raw := range all {
		entry := gjson.ParseBytes(raw)
		if entry.Get("uri").Str == name {
			return entry, nil
		}
		names = append(names, entry.Get("frontmatter.name").Str)
		if names[len(names)-1] == name {
			named, uris = append(named, entry), append(uris, entry.Get("uri").Str)
		}
	}

	id := op.Target.ID
	switch {
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return gjson.Result{}, failure.New(failure.Usage, "several skills are called %q", name).In(id, failure.StepList).
			WithHint("Name one by its URI: %s", strings.Join(uris, ", "))
	case strings.Contains(name, "://"):
		// A listing may be partial, and a URI can be asked for by itself.
		result, err := op.Request(ctx, "skills/get", resolve.Marshal(map[string]string{"uri": name}), conn.CallOptions{})
		if entry := gjson.GetBytes(result, "skill"); err != nil || entry.Get("uri").Str == name {
			return entry, err
		}
	}
	return gjson.Result{}, failure.New(failure.NotFound, "%s has no skill %q", id, name).About(id, failure.StepList).
		WithHint(`Run "%s" to see its skills.`, program.Command("skills", id)).Suggest(name, names)
}

// findFile returns the entry's record of a file. One that is not listed cannot be verified.
func findFile(entry gjson.Result, file string) (gjson.Result, error) {
	skill, files := entry.Get("uri").Str, entry.Get("resources")
	if !files.IsArray() {
		return gjson.Result{}, failure.New(failure.Failed, "%s lists no digests of its files, so they cannot be verified", skill).
			WithHint("If you trust the server, read it as an ordinary resource.")
	}
	root := strings.TrimSuffix(skill, mainFile)
	wanted := skill
	if file != "" {
		wanted = root + strings.TrimPrefix(file, "./")
	}
	var paths []string
	for _, listed := range files.Array() {
		uri := listed.Get("uri").Str
		if uri == wanted || (uri == file && file != "") {
			return listed, nil
		}
		paths = append(paths, strings.TrimPrefix(uri, root))
	}
	const mostShown = 20
	return gjson.Result{}, failure.New(failure.NotFound, "%s does not list the file %s", skill, strings.TrimPrefix(wanted, root)).
		WithHint("Its files include: %s", strings.Join(paths[:min(len(paths), mostShown)], ", ")).Suggest(file, paths)
}
