//go:build unix

package serve

import (
	"os"
	"os/exec"
	"syscall"
)

// startInGroup lets a signal reach all that the command starts, as a script or `go run` does.
func startInGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd.Start()
}

// A group that has already ended is no error to these.
func kill(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }

func terminate(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGTERM) }

func groupLives(p *os.Process) bool { return syscall.Kill(-p.Pid, 0) == nil }
