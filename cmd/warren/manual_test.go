//go:build manual

package main

import (
	"bufio"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// readersFolder has the files that the pages take their reader to have.
func readersFolder(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	err := errors.Join(
		os.CopyFS(folder, os.DirFS(filepath.Join(checkout, "scenarios/warrentest/examples"))),
		os.CopyFS(filepath.Join(folder, "docs/examples"), os.DirFS(filepath.Join(checkout, "docs/examples"))),
		os.Mkdir(filepath.Join(folder, "scenarios"), 0o777),
	)
	for name, text := range map[string]string{
		"definitions.json":       mustRead(t, filepath.Join(checkout, "scenarios/library/clusters/shop-3.10.json")),
		"orders.yaml":            blocksOf(t, filepath.Join(checkout, "README.md"), "yaml")[0],
		"orders.jsonl":           blocksOf(t, filepath.Join(checkout, "docs/histories.md"), "json")[0],
		"scenarios/billing.yaml": "base: lost-ack-unique-key",
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666))
	}
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func shell(folder, line string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", strings.ReplaceAll(line, "-- python3", "-- "+cmp.Or(os.Getenv("PYTHON"), "python3")))
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "GITHUB_SHA=5c66579a", "GITHUB_STEP_SUMMARY=summary.md")
	return cmd
}

func TestTheManualsCommandsRun(t *testing.T) {
	makefile := mustRead(t, filepath.Join(checkout, "Makefile"))
	for _, page := range pages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			folder := readersFolder(t)
			for line := range strings.Lines(strings.Join(blocksOf(t, page, "sh"), "")) {
				switch words := append(strings.Fields(line), "#"); {
				case words[0] == "make" && !strings.Contains(makefile, "\n"+words[1]+":"):
					t.Errorf("there is no target for %s", line)
				case words[0] != "warren": // it installs or asks a real broker
				case words[1] == "init" && strings.Contains(line, "orders.yaml"): // the page goes on with its own
					runAsWritten(t, folder, strings.ReplaceAll(line, "orders.yaml", "made.yaml"))
				case words[1] == "serve" && !strings.Contains(line, " -- "):
					serveBriefly(t, folder, line)
				case words[1] == "run" && words[2] == "repros/":
					runAsWritten(t, folder, "warren run orders.yaml --seeds 10 --fix=false --out repros")
					fallthrough
				default:
					runAsWritten(t, folder, line)
				}
			}
		})
	}
}

// runAsWritten wants the exit code that the line's comment gives, or else a verdict.
func runAsWritten(t *testing.T, folder, line string) {
	cmd := shell(folder, line)
	output, _ := cmd.CombinedOutput() // the exit code says all
	code, stated := cmd.ProcessState.ExitCode(), regexp.MustCompile(`#.*exits (\d)`).FindStringSubmatch(line)
	if stated == nil && code != 0 && code != 1 || stated != nil && stated[1] != strconv.Itoa(code) {
		t.Errorf("%s exits %d:\n%s", line, code, output)
	}
}

func serveBriefly(t *testing.T, folder, line string) {
	cmd := shell(folder, "exec "+strings.Replace(line, "serve", "serve --listen 127.0.0.1:0", 1))
	output, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	ready, _ := bufio.NewReader(output).ReadString('\n') // it is empty if the server has failed
	if err := errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait()); err != nil || !strings.Contains(ready, "is ready") {
		t.Errorf("%s prints %q, and ends with %v", line, ready, err)
	}
}
