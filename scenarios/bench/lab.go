package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

// lab runs programs and writes their inputs. After the first error it does nothing, so that rows need not check.
type lab struct {
	warren, ceiling, goTests string
	scenarios, scratch       string // folders
	row                      string
	err                      error
}

// command is a program to run, and how it must end.
type command struct {
	program string
	args    []string
	cores   int
	exit    int
}

// sample is one run of a command.
type sample struct {
	seconds   float64
	peakBytes float64 // zero where the system does not say
	output    []byte
}

// command returns a call of warren on one core, which must succeed.
func (l *lab) command(args ...string) command {
	return command{program: l.warren, args: args, cores: 1}
}

// simulate returns a call of one of the commands that take seeds.
func (l *lab) simulate(verb, file string, seeds int, args ...string) command {
	return l.command(append([]string{verb, file, "--seeds", strconv.Itoa(seeds), "--out", l.path("out")}, args...)...)
}

// failing expects a violation or a finding.
func (c command) failing() command {
	c.exit = 1
	return c
}

func (l *lab) run(c command) sample {
	if l.err != nil {
		return sample{}
	}
	var complaints bytes.Buffer
	cmd := exec.Command(c.program, c.args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(c.cores)), &complaints
	start := time.Now()
	output, err := cmd.Output()
	seconds := time.Since(start).Seconds()
	switch code := cmd.ProcessState.ExitCode(); {
	case code < 0:
		l.err = fmt.Errorf("%s: %w", cmd, err)
	case code != c.exit:
		l.err = fmt.Errorf("%s exited with %d, not %d: %.500s%.500s", cmd, code, c.exit, &complaints, output)
	default:
		return sample{seconds, peakBytes(cmd.ProcessState), output}
	}
	return sample{}
}

func (l *lab) path(name string) string { return filepath.Join(l.scratch, l.row+"-"+name) }

// write saves a generated input, and returns its path.
func (l *lab) write(name, text string) string {
	if l.err == nil {
		l.err = os.WriteFile(l.path(name), []byte(text), 0o644)
	}
	return l.path(name)
}

// decode reads a sample's output as JSON.
func (l *lab) decode(s sample, into any) {
	if l.err == nil {
		l.err = json.Unmarshal(s.output, into)
	}
}
