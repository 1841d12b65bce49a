//go:build portable && linux && amd64

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestA386BuildGivesTheSameResults(t *testing.T) {
	other := filepath.Join(t.TempDir(), "warren-386")
	build := exec.Command("go", "build", "-o", other, ".")
	build.Env = append(os.Environ(), "GOARCH=386", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	args := []string{"run", "--library", "../../scenarios/testdata/everything.yaml", "--seeds", "3", "--json", "--out", t.TempDir()}
	results := func(program string) []byte {
		output, _ := exec.Command(program, args...).Output() // some scenarios fail; what they print is the point
		return output
	}
	native, narrow := results("warren"), results(other)
	if !bytes.Contains(native, []byte(`"name": "everything"`)) || !bytes.Equal(native, narrow) {
		t.Errorf("amd64 gave\n%s\n386 gave\n%s", native, narrow)
	}
}
