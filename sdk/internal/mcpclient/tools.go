package mcpclient

import (
	"context"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/mcpheader"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

// maxOwnPages bounds a listing that the client makes for itself.
const maxOwnPages = 1000

// toolTraits are the parts of a tool's definition that change how it is called.
type toolTraits struct {
	headers   []mcpheader.Param
	needsTask bool
}

// A toolTable holds the traits of the tools that have passed through in listings.
type toolTable struct {
	traits sync.Map // name to toolTraits
	listed atomic.Bool
}

func (t *toolTable) get(name string) toolTraits {
	value, _ := t.traits.Load(name)
	traits, _ := value.(toolTraits)
	return traits
}

func (s *session) callTool(ctx context.Context, c *call, params rawjson.Object) ([]byte, error) {
	params = params.WithDefault("arguments", []byte("{}"))
	name := rawjson.View(params.Get("name")).Str
	if !s.tools.listed.Load() && s.needsTraits() {
		s.listTools(ctx, c)
	}
	traits := s.tools.get(name)
	if traits.needsTask && !c.passesThrough {
		return s.startLegacyTask(ctx, c, params)
	}

	result, err := s.roundTrips(ctx, c, params)
	// A header mismatch proves that the call did not run, unless it came later, from a task.
	mismatch := wireError(err).GetRpcCode() == mcp.CodeHeaderMismatch && c.task.Load() == nil
	if !mismatch || !s.peer.mirrorsParams() {
		return result, err
	}
	s.listTools(ctx, c)
	if reflect.DeepEqual(s.tools.get(name), traits) {
		return nil, err
	}
	return s.roundTrips(ctx, c, params)
}

func (s *session) needsTraits() bool { return s.peer.mirrorsParams() || s.runsLegacyTasks() }

// listTools fills the table. If that fails, the call goes on with what is known.
func (s *session) listTools(ctx context.Context, c *call) {
	var params rawjson.Object
	seen := map[string]bool{}
	for range maxOwnPages {
		page, err := s.peer.request(ctx, s.peer.newRequest(methodListTools, params, c))
		if err != nil {
			return
		}
		s.learnTools(page)
		cursor := rawjson.View(page).Get("nextCursor")
		if cursor.Type != gjson.String || seen[cursor.Str] {
			return
		}
		seen[cursor.Str] = true
		params = params.With("cursor", rawjson.Bytes(cursor))
	}
}

// learnTools notes the traits of a page of tools. It returns the names of those
// whose header annotations are invalid, which must not be called.
func (s *session) learnTools(page []byte) (excluded []string) {
	if !s.needsTraits() {
		return nil
	}
	s.tools.listed.Store(true)
	for _, tool := range rawjson.View(page).Get("tools").Array() {
		name := tool.Get("name").Str
		var traits toolTraits
		valid := true
		if s.peer.modern {
			traits.headers, valid = mcpheader.Params(tool.Get("inputSchema").Raw)
		} else {
			traits.needsTask = tool.Get("execution.taskSupport").Str == "required"
		}
		if !valid {
			excluded = append(excluded, pb.ValidText(name))
		}
		// The name is copied, or it would keep the whole page in memory.
		if traits.needsTask || len(traits.headers) > 0 {
			s.tools.traits.Store(strings.Clone(name), traits)
		} else {
			s.tools.traits.Delete(name)
		}
	}
	return excluded
}
