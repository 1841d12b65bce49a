// Package library is the built-in scenarios, as files. It must know nothing of what they mean.
package library

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
)

// Files holds each scenario as NAME.yaml, beside the definitions that some of them use.
//
//go:embed *.yaml *.json
var Files embed.FS

// Names lists the scenarios in order, which puts each broken one just before its repairs.
func Names() []string {
	names, _ := fs.Glob(Files, "*.yaml") // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	slices.Sort(names)
	return names
}
