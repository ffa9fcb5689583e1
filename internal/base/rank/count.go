package rank

import (
	"runtime"
	"strings"
	"sync"
)

// An occurrence is how much one tool has of one probe.
type occurrence struct {
	tool, probe int32
	// frequency sums the matches, each by its field's weight and length.
	frequency float32
	// nameWords has a bit for each word of the tool's name that matched.
	nameWords uint32
	// repeats counts the matches in field, which is that of the latest.
	repeats float32
	field   field
}

// A counter finds all the probes of a query in one pass over a tool's text.
type counter struct {
	probes []probe
	// byStart has the probes that a word may match, by its [startHash].
	byStart [1 << 10][]candidate
	// loose are the probes that count inside a longer word too.
	loose []int32
	// meanLengths leave out the tools in which a field is empty.
	meanLengths [toolFields]float64
}

type candidate struct {
	prefix string
	probe  int32
}

// startHash hashes the first two bytes of a text whose words each end in a space.
func startHash(text string) int { return (int(text[0])<<5 ^ int(text[1])) & (1<<10 - 1) }

// count returns the occurrences in each set, in the order of its tools.
func count(probes []probe, sets []*ToolSet) [][]occurrence {
	c := &counter{probes: probes, meanLengths: meanLengths(sets)}
	for i, p := range probes {
		start := startHash(p.root + " ")
		c.byStart[start] = append(c.byStart[start], candidate{rootPrefix(p.root), int32(i)})
		if p.loose {
			c.loose = append(c.loose, int32(i))
		}
	}

	found := make([][]occurrence, len(sets))
	var counting sync.WaitGroup
	workers := min(runtime.GOMAXPROCS(0), len(sets))
	for first := range workers {
		counting.Go(func() {
			for i := first; i < len(sets); i += workers {
				t := tally{places: make([]int, len(probes))}
				for tool := range sets[i].names {
					c.countIn(sets[i], tool, &t)
				}
				found[i] = t.found
			}
		})
	}
	counting.Wait()
	return found
}

func meanLengths(sets []*ToolSet) (means [toolFields]float64) {
	var filled [toolFields]float64
	for _, set := range sets {
		for i, length := range set.lengths {
			means[i%int(toolFields)] += float64(length)
			filled[i%int(toolFields)] += float64(min(length, 1))
		}
	}
	for f := range toolFields {
		means[f] /= max(filled[f], 1)
	}
	return means
}

// A tally gathers the occurrences of one tool after another.
type tally struct {
	found []occurrence
	// places has each probe's latest position in found, plus one. The current tool's begin at start.
	places []int
	start  int
}

func (t *tally) has(probe int32) bool { return t.places[probe] > t.start }

func (t *tally) add(tool int, f field, probe int32, frequency float64, nameWords uint32) {
	if !t.has(probe) {
		t.found = append(t.found, occurrence{tool: int32(tool), probe: probe})
		t.places[probe] = len(t.found)
	}
	o := &t.found[t.places[probe]-1]
	if o.field != f {
		o.field, o.repeats = f, 0
	}
	// Each repeat adds less, or a long description would beat a tool that has more of the query.
	o.repeats++
	o.frequency += float32(frequency) / o.repeats
	o.nameWords |= nameWords
}

func (c *counter) countIn(set *ToolSet, tool int, t *tally) {
	t.start = len(t.found)
	for f := range toolFields {
		text, length := set.field(tool, f)
		weight := fieldWeights[f] / (1 - lengthNorm + lengthNorm*float64(length)/c.meanLengths[f])
		c.countWords(text, tool, f, weight, t)
		if f > descriptionField {
			continue
		}
		// A word may hide in a longer one, as file does in readfile.
		for _, i := range c.loose {
			if part := c.probes[i].word; len(part) > 2 && !t.has(i) && strings.Contains(text, part) {
				t.add(tool, f, i, insideWord*weight, 0)
			}
		}
	}
}

// countWords counts the matches in one field.
func (c *counter) countWords(text string, tool int, f field, weight float64, t *tally) {
	var bit uint32
	if f == nameField {
		bit = 1
	}
	// A synonym in its connection's name is too little to make a tool a match.
	ownWordsOnly := f == connectionField && len(t.found) == t.start
	for ; text != ""; bit <<= 1 {
		end := strings.IndexByte(text, ' ')
		word, rest := text[:end], text[end+1:]
		for _, near := range c.byStart[startHash(text)] {
			p := &c.probes[near.probe]
			if !strings.HasPrefix(word, near.prefix) || (ownWordsOnly && !p.loose) {
				continue
			}
			if likeness := p.likeness(word, rest); likeness > 0 {
				wordsOfPhrase := uint32(2)<<len(p.following) - 1
				t.add(tool, f, near.probe, likeness*weight, bit*wordsOfPhrase)
			}
		}
		text = rest
	}
}
