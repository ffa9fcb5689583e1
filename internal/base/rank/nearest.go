package rank

import "strings"

// Nearest returns the candidate that name most likely means, or "" when none is
// near. It forgives case, punctuation and about one slip in four letters;
// failing that, it takes the shortest candidate that contains name.
func Nearest(name string, candidates []string) string {
	wanted := key(name)
	if wanted == "" {
		return ""
	}
	letters := []rune(wanted)
	nearest, containing := "", ""
	fewest := min((len(letters)+1)/4, 3) + 1
	for _, candidate := range candidates {
		if candidate == name {
			return candidate
		}
		have := key(candidate)
		if other := []rune(have); max(len(letters)-len(other), len(other)-len(letters)) < fewest {
			if n := edits(letters, other); n < fewest {
				nearest, fewest = candidate, n
			}
		}
		if len(letters) >= 3 && strings.Contains(have, wanted) && (containing == "" || len(candidate) < len(containing)) {
			containing = candidate
		}
	}
	if nearest == "" {
		return containing
	}
	return nearest
}

// edits counts the insertions, deletions, replacements and swaps of neighbours
// that turn a into b.
func edits(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			replace := old[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
