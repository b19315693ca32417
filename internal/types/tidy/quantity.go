package tidy

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// unit is known by its first letter, which is the first of its spellings.
type unit struct {
	spellings string
	scale     int64
}

func ageUnits() []unit {
	const day = 24 * 60 * 60
	return []unit{
		{"s sec secs second seconds", 1}, {"m min mins minute minutes", 60}, {"h hr hrs hour hours", 60 * 60},
		{"d day days", day}, {"w wk wks week weeks", 7 * day},
	}
}

func sizeUnits() []unit {
	return []unit{
		{"b byte bytes", 1}, {"k kb kib kbyte kbytes kilobyte kilobytes", 1 << 10}, {"m mb mib meg megs mbyte mbytes megabyte megabytes", 1 << 20},
		{"g gb gib gig gigs gbyte gbytes gigabyte gigabytes", 1 << 30}, {"t tb tib tbyte tbytes terabyte terabytes", 1 << 40},
	}
}

// readQuantity reads digits and a unit. What Puppet refuses is a fault of the
// declaration. A word that Puppet takes for another by its first letter, as
// months for minutes, is the error, which fails this resource alone.
func readQuantity(d *resource.Declaration, name, bareUnit string, units []unit) (*int64, error) {
	if !d.Has(name) {
		return nil, nil
	}
	text := d.String(name)
	if d.Value(name).Kind() != value.KindString {
		d.Fail(name, "Invalid tidy %s %s; it must be a string, such as '%[2]s%[3]s'", name, text, bareUnit)
	}
	declared := strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(text[:len(text)-len(declared)], 10, 64)
	word := strings.ToLower(declared)
	if err != nil || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") != "" {
		d.Fail(name, "Invalid tidy %s %s", name, text)
		return nil, nil
	}
	if word == "" {
		word = bareUnit
	}
	i := slices.IndexFunc(units, func(u unit) bool { return u.spellings[0] == word[0] })
	if i < 0 {
		d.Fail(name, "Invalid %s unit '%s'", name, word[:1])
		return nil, nil
	}
	// To systemd and many others, an age in M is in months.
	if !slices.Contains(strings.Fields(units[i].spellings), word) || name == "age" && declared == "M" {
		var known []string
		for _, u := range units {
			known = append(known, u.spellings[strings.LastIndexByte(u.spellings, ' ')+1:])
		}
		return nil, fmt.Errorf("Invalid %s unit '%s'; give it in %s", name, declared, strings.Join(known, ", "))
	}
	return new(min(n, math.MaxInt64/units[i].scale) * units[i].scale), nil
}
