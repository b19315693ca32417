package setting

import (
	"strconv"

	"bunraku/internal/limit"
)

var limits = defineLimits()

// Limit returns the setting that adjusts a limit.
func Limit(l limit.Limit) IntKey { return limits[l] }

func defineLimits() (keys [limit.Count]IntKey) {
	for l := range limit.Count {
		d := l.Definition()
		keys[l] = integer(Definition{Name: d.Name, Default: strconv.Itoa(d.Default), Most: d.Most, Doc: d.Doc})
	}
	return keys
}
