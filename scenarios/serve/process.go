package serve

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// stopPatience is how long a command has to end once it is asked to.
const stopPatience = 10 * time.Second

// process keeps a user's command running, through the faults that end it. It implements outside.Process.
type process struct {
	command     []string
	environment []string
	output      io.Writer
	exited      chan error // once it has ended of its own accord

	mutex       sync.Mutex
	running     *exec.Cmd
	waiting     sync.WaitGroup
	disturbed   bool // the running one has been told to end
	wanted      bool // and another is to follow
	graceEnds   time.Time
	finished    bool
	unstartable error
}

func (p *process) Kill() { p.disturb(kill, 0) }

func (p *process) Terminate() { p.disturb(terminate, stopPatience) }

func (p *process) disturb(how func(*os.Process), grace time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.wanted = false; p.running == nil {
		return
	}
	victim := p.running
	p.disturbed, p.graceEnds = true, time.Now().Add(grace)
	how(victim.Process)
	time.AfterFunc(grace, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.running == victim {
			kill(victim.Process)
		}
	})
}

func (p *process) Restart() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.wanted = true; p.running == nil {
		p.start()
	}
}

func (p *process) start() {
	if p.finished {
		return
	}
	cmd := exec.Command(p.command[0], p.command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.environment, p.output, os.Stderr, time.Second
	if p.unstartable = startInGroup(cmd); p.unstartable != nil {
		p.finished = true
		p.exited <- p.unstartable
		return
	}
	p.running, p.disturbed = cmd, false
	p.waiting.Go(func() {
		failure := cmd.Wait()
		p.mutex.Lock()
		signalled := p.disturbed
		p.mutex.Unlock()
		for signalled && p.hasGrace() && groupLives(cmd.Process) { // a script's children share its signal, and may end later
			time.Sleep(lookInterval / 5)
		}
		kill(cmd.Process)
		p.mutex.Lock()
		defer p.mutex.Unlock()
		switch p.running = nil; {
		case !signalled:
			p.finished = true
			p.exited <- failure
		case p.wanted:
			p.start()
		}
	})
}

func (p *process) hasGrace() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return time.Now().Before(p.graceEnds)
}

// finish ends the command for good, and waits for that.
func (p *process) finish() {
	p.mutex.Lock()
	p.finished = true
	p.mutex.Unlock()
	p.Terminate()
	p.waiting.Wait()
}
