// Package library is the built-in scenarios, as files. It must know nothing of what they mean.
package library

import (
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

// Files holds each scenario as FOLDER/NAME.yaml, beside the definitions that some of them use.
//
//go:embed */*.yaml */*.json
var Files embed.FS

// Question is what the scenarios of one folder ask.
type Question struct{ Folder, Text string }

// Questions lists the folders in the order that they are shown in.
var Questions = []Question{
	{"topologies", "Do the usual topologies hold up under chaos?"},
	{"loss", "Where do clients lose messages?"},
	{"clusters", "What does a cluster protect against?"},
	{"duplicates", "Why does it happen twice?"},
	{"order", "What breaks the order?"},
	{"retry", "Do retries, delays and priorities work?"},
	{"backlog", "What happens when messages pile up?"},
}

// Names lists the scenarios that ask the question, each before those whose names extend its own.
func (q Question) Names() []string {
	paths, _ := fs.Glob(Files, q.Folder+"/*.yaml") // the pattern is valid
	for i, each := range paths {
		paths[i] = strings.TrimSuffix(path.Base(each), ".yaml")
	}
	slices.Sort(paths)
	return paths
}

// Names lists every scenario, question by question.
var Names = sync.OnceValue(func() []string {
	var names []string
	for _, q := range Questions {
		names = append(names, q.Names()...)
	}
	return names
})

// Path returns where in Files a scenario, or a file of that name, is; or "".
func Path(name string) string {
	for _, q := range Questions {
		for _, candidate := range []string{q.Folder + "/" + name + ".yaml", q.Folder + "/" + name} {
			if info, err := fs.Stat(Files, candidate); err == nil && !info.IsDir() {
				return candidate
			}
		}
	}
	return ""
}
