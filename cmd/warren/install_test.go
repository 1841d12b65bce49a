//go:build portable && linux && amd64

package main

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const testVersion = "v0.0.1"

// checkDemo does what `make demo` does, in an empty folder.
func checkDemo(t *testing.T, program string) {
	folder := t.TempDir()
	if said := command(t, folder, nil, program, "--version"); said != "warren version "+testVersion+"\n" {
		t.Errorf("it says %q", said)
	}
	if said := command(t, folder, nil, program, "run", "shop-payments", "--html"); !strings.Contains(said, "unsynced-mirror-promoted") {
		t.Errorf("the demo found no loss:\n%s", said)
	}
	command(t, folder, nil, program, "plot", "shop-payments", "--out", "plots")
	for _, path := range []string{"warren-out/report.html", "plots/backlog.png"} {
		if info, err := os.Stat(filepath.Join(folder, path)); err != nil || info.Size() == 0 {
			t.Errorf("%s is missing or empty: %v", path, err)
		}
	}
}

func TestPortableArchivesRunTheDemo(t *testing.T) {
	t.Parallel()
	dist, name := t.TempDir(), "warren_"+testVersion
	command(t, checkout, nil, "make", "dist", "DIST="+dist, "VERSION="+testVersion, "PLATFORMS=linux/amd64 darwin/arm64 windows/amd64")
	if checked := command(t, dist, nil, "sha256sum", "--check", "checksums.txt"); strings.Count(checked, ": OK") != 3 {
		t.Errorf("want three checksums, got\n%s", checked)
	}
	windows, err := zip.OpenReader(filepath.Join(dist, name+"_windows_amd64.zip"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := fs.Stat(windows, name+"_windows_amd64/warren.exe"); err != nil || windows.Close() != nil {
		t.Errorf("the archive for Windows: %v", err)
	}
	command(t, dist, nil, "tar", "-xzf", name+"_linux_amd64.tar.gz")
	checkDemo(t, filepath.Join(dist, name+"_linux_amd64", "warren"))
}

func TestPortableGoInstallRunsTheDemo(t *testing.T) {
	t.Parallel()
	home, path := t.TempDir(), strings.TrimSuffix(module, "/")
	repository, config := filepath.Join(home, "warren.git"), filepath.Join(home, "gitconfig")
	downloads := filepath.Join(strings.TrimSpace(command(t, ".", nil, "go", "env", "GOMODCACHE")), "cache", "download")
	env := []string{
		"GIT_CONFIG_GLOBAL=" + config, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		// A cache of its own keeps the made-up version out of the real one, which supplies the requirements.
		"GOMODCACHE=" + filepath.Join(home, "modules"), "GOPROXY=file://" + downloads, "GOPRIVATE=" + path, "GONOPROXY=" + path, "GOSUMDB=off",
		"GOFLAGS=-modcacherw -trimpath", "GOBIN=" + home,
	}
	git := func(words ...string) { command(t, checkout, env, append([]string{"git"}, words...)...) }
	git("config", "--global", "url.file://"+repository+".insteadOf", "https://"+path)
	git("init", "--bare", repository)
	for _, words := range [][]string{{"add", "."}, {"commit", "-m", "The checkout as it stands"}, {"tag", testVersion}} {
		git(append([]string{"--git-dir", repository, "--work-tree", ".", "-c", "user.name=test", "-c", "user.email=test@example.com"}, words...)...)
	}
	command(t, home, env, "go", "install", path+"/cmd/warren@"+testVersion)
	checkDemo(t, filepath.Join(home, "warren"))
}
