//go:build outside

package warrentest_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/warren/warren"

func run(t *testing.T, folder string, command ...string) (output string, code int) {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "GOFLAGS=-mod=mod", "GOWORK=off")
	text, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(text), cmd.ProcessState.ExitCode()
}

func mustRun(t *testing.T, folder string, command ...string) string {
	t.Helper()
	output, code := run(t, folder, command...)
	if code != 0 {
		t.Fatalf("%s exits %d:\n%s", command, code, output)
	}
	return output
}

// newModule copies a folder into a module outside the checkout.
func newModule(t *testing.T, folder string, requirements ...string) string {
	t.Helper()
	checkout, err := filepath.Abs("../..")
	root := t.TempDir()
	if err = cmp.Or(err, os.CopyFS(root, os.DirFS(folder))); err != nil {
		t.Fatal(err)
	}
	mustRun(t, root, "go", "mod", "init", "shop.example/billing")
	mustRun(t, root, "go", "mod", "edit", "-replace", module+"="+checkout)
	for _, requirement := range append(requirements, module+"@v0.0.0") {
		mustRun(t, root, "go", "mod", "edit", "-require", requirement)
	}
	return root
}

func TestAModuleOutsideTheCheckoutRunsTheExamples(t *testing.T) {
	root := newModule(t, "examples")
	output := mustRun(t, root, "go", "test", "-v", "-rapid.seed=1")
	for imported := range strings.FieldsSeq(mustRun(t, root, "go", "list", "-f", `{{join .XTestImports " "}}`)) {
		if strings.HasPrefix(imported, module) && imported != module+"/scenarios/warrentest" {
			t.Errorf("the examples need %s", imported)
		}
	}
	replays := 0
	for line := range strings.Lines(output) {
		if command, found := strings.CutPrefix(strings.TrimSpace(line), "Replay: "); found {
			replays++
			if again := mustRun(t, root, "sh", "-c", command+" -v"); !strings.Contains(again, "in 1 of 1 seed") {
				t.Errorf("%s gives:\n%s", command, again)
			}
		}
	}
	if replays < 3 {
		t.Errorf("the examples show %d failures:\n%s", replays, output)
	}
}

func TestThePikaConsumerFailsUntilItAcksLast(t *testing.T) {
	warren := filepath.Join(t.TempDir(), "warren")
	mustRun(t, "../..", "go", "build", "-pgo=off", "-o", warren, "./cmd/warren")
	serve := []string{warren, "serve", "pika.yaml", "--simulate", "checkout", "--idle", "2s", "--", cmp.Or(os.Getenv("PYTHON"), "python3"), "consumer.py"}
	mustRun(t, "examples", serve...)
	// The kill can fall in the short gap between one effect and the next ack.
	var output string
	for range 3 {
		var code int
		if output, code = run(t, "examples", append(serve, "--ack-first")...); code == 1 && strings.Contains(output, "acked-before-effect") {
			return
		}
	}
	t.Errorf("acking first gives:\n%s", output)
}

func TestWatermill(t *testing.T) {
	t.Log(mustRun(t, newModule(t, "testdata/watermill", "github.com/ThreeDotsLabs/watermill-amqp/v3@v3.0.2"), "go", "test", "-v"))
}
