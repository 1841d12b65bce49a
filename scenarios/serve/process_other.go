//go:build !unix

package serve

import (
	"os"
	"os/exec"
)

func startInGroup(cmd *exec.Cmd) error { return cmd.Start() }

func kill(p *os.Process) { _ = p.Kill() } // it may have ended

// terminate can only kill, as there are no signals.
func terminate(p *os.Process) { kill(p) }

func groupLives(*os.Process) bool { return false }
