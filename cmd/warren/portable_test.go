//go:build portable && linux && amd64

package main

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var seedsCompared = flag.String("seeds", "", "compare this many seeds of each scenario between CPUs, with fixes")

// command runs a program in a folder, with more in its environment, and returns its output.
// Every build has the flags of `make dist`, so that they share Go's cache.
func command(t *testing.T, folder string, env []string, words ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Env = folder, slices.Concat(os.Environ(), []string{"CGO_ENABLED=0"}, env)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(words, " "), err, output)
	}
	return string(output)
}

// resultsOf returns the JSON of a run of the library.
func resultsOf(t *testing.T, program, flags []string) string {
	args := slices.Concat(program[1:], []string{"run", "--library", checkout + "/scenarios/testdata/everything.yaml", "--json"}, flags)
	output, err := exec.CommandContext(t.Context(), program[0], args...).Output()
	if !bytes.Contains(output, []byte(`"name": "everything"`)) { // some scenarios fail, so the exit code tells nothing
		t.Fatalf("%s gave no results: %v", program, err)
	}
	return string(output)
}

func TestPortableResultsAreTheSameOnEveryCPU(t *testing.T) {
	t.Parallel()
	for _, cpu := range []struct {
		arch            string
		emulator, flags []string
	}{
		{"arm64", []string{"qemu-aarch64-static"}, []string{"--seeds", "1", "--fix=false"}}, // emulation is ten times slower
		{"386", nil, []string{"--seeds", "3"}},
	} {
		t.Run(cpu.arch, func(t *testing.T) {
			t.Parallel()
			program, flags := filepath.Join(t.TempDir(), "warren"), append(cpu.flags, "--out", t.TempDir())
			if *seedsCompared != "" {
				flags = append(flags, "--seeds", *seedsCompared, "--fix=true")
			}
			command(t, ".", []string{"GOARCH=" + cpu.arch}, "go", "build", "-trimpath", "-o", program, ".")
			if diff := cmp.Diff(resultsOf(t, []string{"warren"}, flags), resultsOf(t, append(cpu.emulator, program), flags)); diff != "" {
				t.Errorf("amd64 (-) and %s (+) differ:\n%s", cpu.arch, diff)
			}
		})
	}
}

func TestPortableToMacOSAndWindows(t *testing.T) {
	t.Parallel()
	for system, arch := range map[string]string{"darwin": "arm64", "windows": "amd64"} {
		command(t, checkout, []string{"GOOS=" + system, "GOARCH=" + arch}, "go", "vet", "-trimpath", "./...")
	}
}
