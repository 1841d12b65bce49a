//go:build unix

package serve

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// startInGroup lets a signal reach all that the command starts, as a script or `go run` does.
func startInGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd.Start()
}

// A group that has already ended is no error to these.
func kill(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }

func terminate(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGTERM) }

// endGroup kills what a command has left behind, once that has had a moment to act on a signal that it shared.
func endGroup(p *os.Process, signalled bool) {
	for deadline := time.Now().Add(lastWordsTime); signalled && syscall.Kill(-p.Pid, 0) == nil && time.Now().Before(deadline); {
		time.Sleep(lookInterval / 10)
	}
	kill(p)
}
