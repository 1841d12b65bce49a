//go:build portable && linux && amd64

package main

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var seedsCompared = flag.String("seeds", "2", "of each scenario, to compare between CPUs")

const checkout = "../.."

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

func TestPortableResultsAreTheSameOnEveryCPU(t *testing.T) {
	args := []string{"run", "--library", checkout + "/scenarios/testdata/everything.yaml", "--seeds", *seedsCompared, "--json", "--out", t.TempDir()}
	results := func(t *testing.T, program ...string) string {
		output, err := exec.CommandContext(t.Context(), program[0], slices.Concat(program[1:], args)...).Output()
		if exit, exited := errors.AsType[*exec.ExitError](err); err != nil && (!exited || exit.ExitCode() == exitBadInput) {
			t.Fatal(err) // any other exit code is a verdict
		}
		if !bytes.Contains(output, []byte(`"name": "everything"`)) {
			t.Fatalf("%s gave no results", program)
		}
		return string(output)
	}
	native := results(t, "warren")
	for arch, emulator := range map[string][]string{"386": nil, "arm64": {"qemu-aarch64-static"}} {
		t.Run(arch, func(t *testing.T) {
			t.Parallel()
			program := filepath.Join(t.TempDir(), "warren")
			command(t, ".", []string{"GOARCH=" + arch}, "go", "build", "-trimpath", "-o", program, ".")
			if diff := cmp.Diff(native, results(t, append(emulator, program)...)); diff != "" {
				t.Errorf("amd64 (-) and %s (+) differ:\n%s", arch, diff)
			}
		})
	}
}

func TestPortableToMacOSAndWindows(t *testing.T) {
	for system, arch := range map[string]string{"darwin": "arm64", "windows": "amd64"} {
		command(t, checkout, []string{"GOOS=" + system, "GOARCH=" + arch}, "go", "vet", "-trimpath", "./...")
	}
}
