package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/warren/warren/"

// mayImport lists, for each part of the module, the other parts that it may use.
var mayImport = map[string][]string{
	"cmd":         {"scenarios", "reports"},
	"scenarios":   {"model", "reports", "checkers", "sim"},
	"reports":     {"checkers", "sim/history"},
	"checkers":    {"sim/history"},
	"model":       {"sim"},
	"sim":         {},
	"sim/history": {},
}

var (
	deterministicParts = []string{"sim", "sim/history", "model", "checkers"}

	// Each of these can make two runs of one seed differ.
	bannedImports = []string{"math/rand", "math/rand/v2", "crypto/rand", "hash/maphash", "os", "net", "runtime", "sync", "context", "unsafe"}
	bannedNames   = []string{
		"time.Now", "time.Since", "time.Until", "time.Sleep", "time.After", "time.AfterFunc", "time.Tick", "time.NewTimer", "time.NewTicker",
		"math.Log", "math.Log2", "math.Log10", "math.Log1p", "math.Exp", "math.Pow", "math.FMA",
	}
)

func partOf(path string) string {
	if strings.HasPrefix(path, "sim/history") {
		return "sim/history"
	}
	part, _, _ := strings.Cut(path, "/")
	return part
}

// offences returns what is wrong with the source of a file at a path in the module.
func offences(t *testing.T, path, source string) []string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, source, 0)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	part := partOf(path)
	deterministic := slices.Contains(deterministicParts, part)
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		inner, isOurs := strings.CutPrefix(imported, module)
		allowed := slices.ContainsFunc(append([]string{part}, mayImport[part]...), func(p string) bool { return strings.HasPrefix(inner+"/", p+"/") })
		hidesNames := spec.Name != nil && (imported == "time" || imported == "math")
		if isOurs && !allowed || deterministic && (slices.Contains(bannedImports, imported) || hidesNames) {
			found = append(found, "imports "+imported)
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.GoStmt:
			found = append(found, "starts a goroutine")
		case *ast.SelectorExpr:
			if name := fmt.Sprint(node.X, ".", node.Sel); slices.Contains(bannedNames, name) {
				found = append(found, "uses "+name)
			}
		}
		return deterministic
	})
	return found
}

func TestImportsGoOneWayAndTheSimulationIsDeterministic(t *testing.T) {
	root, seen := os.DirFS("../.."), map[string]bool{}
	err := fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.HasPrefix(path, ".") {
			return err
		}
		source, err := fs.ReadFile(root, path)
		for _, offence := range offences(t, path, string(source)) {
			t.Errorf("%s %s", path, offence)
		}
		seen[partOf(path)] = true
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(seen) != len(mayImport) {
		t.Errorf("the module's parts are %v, but the rules cover %v", seen, mayImport)
	}
}

func TestEachKindOfOffenceIsCaught(t *testing.T) {
	for _, canary := range []struct{ path, source string }{
		{"model/a.go", `import _ "` + module + `checkers"`},
		{"checkers/a.go", `import _ "` + module + `model/queue"`},
		{"checkers/a.go", `import _ "` + module + `sim"`},
		{"sim/a.go", `import _ "` + module + `model"`},
		{"sim/history/a.go", `import _ "` + module + `sim/deque"`},
		{"reports/a.go", `import _ "` + module + `scenarios"`},
		{"sim/a.go", `import _ "math/rand/v2"`},
		{"model/a.go", `import clock "time"`},
		{"model/queue/a.go", `var now = time.Now`},
		{"checkers/a.go", `func f() { go f() }`},
	} {
		if found := offences(t, canary.path, "package a\n"+canary.source); len(found) != 1 {
			t.Errorf("%s with %s: offences %v, want one", canary.path, canary.source, found)
		}
	}
}
