//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

// peakBytes returns the greatest resident size that a process had.
func peakBytes(process *os.ProcessState) float64 {
	peak := float64(process.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}
