package clientfile

import (
	"bytes"
	"slices"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// A Patch is the bytes that an edit took out of a file, and those that it put in.
type Patch struct {
	Old []byte `json:"old"`
	New []byte `json:"new"`
}

// Diff returns the one patch that makes after of before.
func Diff(before, after []byte) Patch {
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	return Patch{Old: before, New: after}
}

// Revert is like [Put], for an entry that a patch replaced. If the patch's bytes
// are still there, the old ones come back exactly, with their comments and layout.
func Revert(f Format, text []byte, path []string, entry rawjson.Object, patch Patch) ([]byte, error) {
	root, err := f.Parse(text)
	if err != nil {
		return nil, err
	}
	// Another entry may have the same bytes, as two projects' servers of one name do.
	for from := 0; len(patch.New) > 0; {
		i := bytes.Index(text[from:], patch.New)
		if i < 0 {
			break
		}
		reverted := slices.Concat(text[:from+i], patch.Old, text[from+i+len(patch.New):])
		if differsOnlyAt(f, root, reverted, path, entry) {
			return reverted, nil
		}
		from += i + 1
	}
	return Put(f, text, path, entry)
}
