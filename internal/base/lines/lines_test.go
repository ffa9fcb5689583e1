package lines

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// readAll gives "!" for a line that is too long.
func readAll(t *testing.T, r *Reader) (all []string) {
	for {
		line, err := r.Next()
		switch {
		case errors.Is(err, io.EOF):
			return all
		case errors.As(err, new(*TooLongError)):
			line = []byte("!")
		case err != nil:
			t.Fatal(err)
		}
		all = append(all, string(line))
	}
}

func TestWhereALineEnds(t *testing.T) {
	closed := func(start []byte) bool { return bytes.HasSuffix(start, []byte("}")) }
	for _, c := range []struct {
		input string
		opts  Options
		want  []string
	}{
		{"a\r\n\nlast", Options{}, []string{"a\r", "", "last"}},
		{"a\ncut", Options{DropUnended: true}, []string{"a"}},
		{"a\rb\r\nc\n\r", Options{EndsAtCR: true}, []string{"a", "b", "c", ""}},
		{"{a}{b}", Options{IsWhole: closed}, []string{"{a}", "{b}"}},
		{"1234\n12345\nnext\n", Options{}, []string{"1234", "!", "next"}},
	} {
		r := NewReader(iotest.OneByteReader(strings.NewReader(c.input)), 4, c.opts)
		if got := readAll(t, r); !slices.Equal(got, c.want) {
			t.Errorf("%q gave %q, want %q", c.input, got, c.want)
		}
	}
}

func TestALongLineLeavesItsEnds(t *testing.T) {
	for _, limit := range []int{40, chunkBytes, 2*chunkBytes + 1} {
		for _, size := range []int{limit + 1, 3 * chunkBytes, 3*chunkBytes + 2} {
			r := NewReader(strings.NewReader("head"+strings.Repeat("x", size-8)+"tail\nnext\n"), limit, Options{})
			_, err := r.Next()
			long, ok := errors.AsType[*TooLongError](err)
			if !ok || !bytes.HasPrefix(long.Head, []byte("head")) || !bytes.HasSuffix(long.Tail, []byte("tail")) {
				t.Fatalf("%d bytes under a limit of %d: %v", size, limit, err)
			}
			if line, err := r.Next(); string(line) != "next" {
				t.Fatalf("after %d bytes came %.20q, %v", size, line, err)
			}
		}
	}
}

func TestAnEndlessLineIsGivenUp(t *testing.T) {
	r := NewReader(bytes.NewReader(make([]byte, 8*chunkBytes)), 40, Options{EndlessAfter: 2 * chunkBytes})
	if _, err := r.Next(); !errors.Is(err, ErrEndless) {
		t.Errorf("got %v", err)
	}
}

func FuzzNext(f *testing.F) {
	f.Add("a\n\nover the limit\nb")
	f.Fuzz(func(t *testing.T, input string) {
		const limit = 8
		var want []string
		for line := range strings.Lines(input) {
			if line = strings.TrimSuffix(line, "\n"); len(line) > limit {
				line = "!"
			}
			want = append(want, line)
		}
		if got := readAll(t, NewReader(strings.NewReader(input), limit, Options{})); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
