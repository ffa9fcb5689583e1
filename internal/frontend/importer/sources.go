package importer

import (
	"path/filepath"
	"slices"

	"github.com/prime-mcp/prime/internal/frontend/clientfile"
	"github.com/prime-mcp/prime/internal/frontend/clients"
)

const geminiExtension = "gemini-extension.json"

// A source is where entries come from, and what that says about them.
type source struct {
	// client is empty if the file could be anyone's. path is "-" for pasted text.
	client, path string
	// project is the folder that the file belongs to, if it is a project's.
	project string
	// userLevel is set if the client reads the file in every project.
	userLevel bool
	// named is set if the user asked for this file.
	named bool
	// everyProject takes the servers that the file keeps for single projects.
	everyProject bool
	// file is nil for pasted text.
	file *clientfile.File
}

// namedFile tells from an absolute path whose file it is.
func namedFile(path string) source {
	s := source{path: path, named: true}
	for _, c := range clients.All() {
		if slices.Contains(c.Files, path) {
			return source{client: c.Name, path: path, userLevel: true, named: true}
		}
		for _, top := range []string{path, filepath.Dir(path), filepath.Dir(filepath.Dir(path))} {
			if slices.Contains(c.ProjectNames, filepath.Base(top)) && len(filepath.Dir(top)) > len(s.project) {
				s.client, s.project = c.Name, filepath.Dir(top)
			}
		}
	}
	switch filepath.Base(path) {
	case geminiExtension:
		return source{client: clients.Gemini, path: path, userLevel: true, named: true}
	case "cline_mcp_settings.json":
		s.client = clients.Cline
	}
	return s
}
