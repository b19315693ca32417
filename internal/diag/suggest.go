package diag

import "strings"

// Nearest returns the known name that name is most likely a misspelling of,
// or "". Ties go to the first in alphabetical order, so the order of known
// does not matter.
func Nearest(name string, known []string) string {
	typed := []rune(strings.ToLower(name))
	limit := min(max(len(typed)/3, 1), 3)
	best, bestDistance := "", limit+1
	for _, candidate := range known {
		other := []rune(strings.ToLower(candidate))
		if candidate == name || max(len(other)-len(typed), len(typed)-len(other)) > limit {
			continue
		}
		d := editDistance(typed, other)
		if d < bestDistance || d == bestDistance && candidate < best {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours.
func editDistance(a, b []rune) int {
	// Names mostly share their module, and only what lies between the shared ends counts.
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			substitution := previous[j-1]
			if a[i-1] != b[j-1] {
				substitution++
			}
			row[j] = min(substitution, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
