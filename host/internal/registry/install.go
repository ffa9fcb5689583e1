package registry

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

const describeTime = 10 * time.Second

// Install copies the program at source into the agent directory, replacing any
// installed plugin of its name. If want is not empty, a program with another
// SHA-256 is never run. config is for the run in which it describes itself.
func (r *Registry) Install(ctx context.Context, source, want string, config launch.Config) (Plugin, error) {
	var p Plugin
	// The copy is what gets checked, so that the source cannot change in between.
	if err := system.MakePrivateDir(r.Store.Path("plugins")); err != nil {
		return p, err
	}
	draft, err := system.NewDraft(r.Store.Path("plugins", "installing-"))
	if err != nil {
		return p, err
	}
	defer draft.Discard()
	sum, err := copyProgram(draft, source)
	if err != nil {
		return p, err
	}
	if want != "" && !strings.EqualFold(want, sum) {
		return p, sdk.Errorf(sdk.Unavailable, "%s failed its checksum: its SHA-256 is %s, not %s", source, sum, want)
	}
	config.Name, config.Path = filepath.Base(source), draft.Name()
	p.Info, err = Describe(ctx, config)
	if err != nil {
		if e, ok := errors.AsType[*sdk.Error](err); ok {
			e.Message = strings.ReplaceAll(e.Message, draft.Name(), source) // The copy is about to go.
		}
		return p, err
	}
	if err := r.admit(p.Info); err != nil {
		return p, err
	}
	p.SHA256, p.Path = sum, r.installedPath(p.Name)
	return p, r.Store.Plugins.Update(ctx, func(doc *jsonfile.Document) error {
		if err := store.Set(doc, p, "plugins", p.Name); err != nil {
			return err
		}
		return draft.Commit(p.Path)
	})
}

func copyProgram(draft *system.Draft, source string) (sum string, err error) {
	info, err := os.Stat(source)
	if err != nil {
		return "", sdk.Errorf(sdk.Invalid, "%v", err)
	}
	if !info.Mode().IsRegular() {
		return "", sdk.Errorf(sdk.Invalid, "%s is not a file; name the plugin's executable", source)
	}
	in, err := os.Open(source)
	if err != nil {
		return "", err
	}
	defer in.Close()
	sum, err = checksum(io.TeeReader(in, draft))
	return sum, errors.Join(err, draft.Chmod(system.PrivateProgram), draft.Finish())
}

// Describe runs a plugin just to ask it about itself.
func Describe(ctx context.Context, config launch.Config) (sdk.Info, error) {
	config.Environ = sdk.Ambient(config.Environ) // Ask this file, and not a copy under a debugger.
	limited, cancel := context.WithTimeout(ctx, describeTime)
	defer cancel()
	process, err := launch.Start(limited, config)
	if err != nil {
		return sdk.Info{}, err
	}
	defer process.Stop()
	info, err := process.Describe(limited)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = sdk.Errorf(sdk.Unavailable, "plugin %s did not describe itself within %v", config.Name, describeTime)
	}
	return info, err
}

func (r *Registry) admit(info sdk.Info) error {
	if err := cmp.Or(r.CheckIdentity(info), launch.ValidateSchema(info)); err != nil {
		return sdk.Errorf(sdk.Invalid, "%v", err)
	}
	return nil
}

// CheckIdentity says why no plugin of that name and kind could be installed.
func (r *Registry) CheckIdentity(info sdk.Info) error {
	existing, found, _ := r.Find(info.Name)
	// Settings say http for streamable-http.
	if (found && existing.Builtin()) || info.Name == "http" {
		return fmt.Errorf("%s is the name of a built-in plugin", info.Name)
	}
	return launch.ValidateIdentity(info)
}

// Remove deletes an installed plugin.
func (r *Registry) Remove(ctx context.Context, p Plugin) error {
	err := r.Store.Plugins.Update(ctx, func(doc *jsonfile.Document) error {
		doc.Delete("plugins", p.Name)
		return nil
	})
	if err == nil {
		err = os.Remove(p.Path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func checksum(r io.Reader) (string, error) {
	digest := sha256.New()
	_, err := io.Copy(digest, r)
	return hex.EncodeToString(digest.Sum(nil)), err
}
