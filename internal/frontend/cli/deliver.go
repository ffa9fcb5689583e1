package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/textfile"
)

// A delivery gives one result to the user: on stdout or in the file that --output
// names, and in temporary files for the blocks that fit neither.
type delivery struct {
	ctx   context.Context
	out   *output
	notes *notes
	// file is nil if the result goes to stdout.
	file *outputFile
	// source is the tool or prompt that saved files are named after.
	source string

	saveDir string
	saved   int
}

// newDelivery checks the file that the command's --output flag names, if any.
func newDelivery(inv *invocation, source string) (*delivery, error) {
	file, err := openOutput(inv.ctx, inv.flags.String("output"))
	if err != nil {
		return nil, err
	}
	return &delivery{ctx: inv.ctx, out: inv.out, notes: inv.notes, file: file, source: source}, nil
}

// bytes delivers data exactly. If the file cannot be written, stdout gets the
// data, because a call cannot be repeated to get it back.
func (d *delivery) bytes(data []byte) error {
	var failure error
	if d.file != nil {
		_, err := abandonable(d.ctx, 2*time.Second, func() (any, error) { return nil, d.file.replace(data) })
		if err == nil {
			d.notes.notef("Wrote %s to %s", termtext.Count(len(data), "byte"), d.file.path)
			return nil
		}
		failure = fmt.Errorf("cannot write %s: %w; the result went to stdout", d.file.path, textfile.WithoutPath(err))
	}
	if d.out.tty {
		d.out.printText(string(data))
	} else {
		d.out.write(data)
	}
	return failure
}

func (d *delivery) json(raw []byte) error {
	if d.file == nil {
		return d.out.printRaw(raw)
	}
	return d.bytes(raw)
}

func (d *delivery) text(text string) error {
	if d.file != nil {
		return d.bytes([]byte(text))
	}
	d.out.printText(text)
	return nil
}

// resources delivers a resources/read result.
func (d *delivery) resources(result json.RawMessage) error {
	parts := resourceParts(result)
	if len(parts) == 1 && (d.file != nil || !d.out.tty) {
		return d.bytes(parts[0].data)
	}
	if i := d.bestFor(parts); i >= 0 && parts[i].binary {
		return cmp.Or(d.block(parts[i]), d.attach(slices.Delete(parts, i, i+1)))
	}
	var texts []string
	var binary []block
	for _, part := range parts {
		if part.binary {
			binary = append(binary, part)
		} else {
			texts = append(texts, string(part.data))
		}
	}
	if d.file != nil && texts == nil {
		return cmp.Or(d.json(result), d.attach(binary))
	}
	return cmp.Or(d.text(strings.Join(texts, "\n")), d.attach(binary))
}

// bestFor returns the index of the block that the output file's name asks for,
// or -1. An image of another format will do for the name of an image.
func (d *delivery) bestFor(blocks []block) int {
	if d.file == nil {
		return -1
	}
	if i := slices.IndexFunc(blocks, func(b block) bool { return b.suits(d.file.path) }); i >= 0 {
		return i
	}
	family := mediaFamily(d.file.path)
	return slices.IndexFunc(blocks, func(b block) bool { return b.binary && family != "" && b.family() == family })
}

// block delivers the block that bestFor chose.
func (d *delivery) block(b block) error {
	if !b.suits(d.file.path) {
		d.notes.warn(fmt.Sprintf("%s gets %s, which its name does not suggest", d.file.path, termtext.Line(b.mimeType)))
	}
	return d.bytes(b.data)
}

// attach delivers the blocks that have no place in the output. It shows a link,
// and saves any other block to a file that it names on stderr.
func (d *delivery) attach(blocks []block) error {
	var failure error
	for _, b := range blocks {
		if b.link != "" {
			d.notes.notef("Link: %s", termtext.Line(b.link))
		} else if err := d.save(b); err != nil {
			// An untidy stderr is better than a lost block.
			d.notes.notef("%s", termtext.JSON([]byte(b.raw)))
			failure = fmt.Errorf("cannot save a block of the result, so it is printed above: %w", err)
		}
	}
	return failure
}

// save writes a private file that lasts for a day. The server has no
// say in where it goes, and none in its name beyond letters and digits.
func (d *delivery) save(b block) error {
	if d.saveDir == "" {
		dir, err := system.NewAgingDir(24 * time.Hour)
		if err != nil {
			return err
		}
		d.saveDir = dir
	}
	d.saved++
	path := filepath.Join(d.saveDir, fmt.Sprintf("%s-%d.%s", safeName(d.source), d.saved, extension(b.mimeType)))
	if err := os.WriteFile(path, b.data, 0o600); err != nil {
		return err
	}
	d.notes.notef("Saved %s (%s) to %s", safeName(b.kind), termtext.Count(len(b.data), "byte"), path)
	return nil
}

func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	return name[:min(len(name), 64)]
}
