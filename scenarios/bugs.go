package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/warren/warren/reports"
)

// ErrBug means that Warren itself panicked in some seed. What is returned with it is of the others.
var ErrBug = errors.New("met a bug in Warren")

// bugIn returns what the work panicked with, or "".
func bugIn(work func()) (bug string) {
	defer func() {
		if problem := recover(); problem != nil {
			bug = fmt.Sprint("panic: ", problem)
		}
	}()
	work()
	return ""
}

// guarded turns a panic into a result, so that a bug in Warren costs only that run.
func guarded(seed uint64, simulate func() *reports.Run) (run *reports.Run) {
	if bug := bugIn(func() { run = simulate() }); bug != "" {
		return &reports.Run{Seed: seed, Bug: bug}
	}
	return run
}

// bugLog collects panics in what follows a verdict. They cost a story, a fix or a plot, and leave the verdict as it is.
type bugLog struct {
	mutex sync.Mutex
	notes []string
}

// add ignores an empty bug.
func (l *bugLog) add(doing string, seed uint64, bug string) {
	if bug != "" {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.notes = append(l.notes, fmt.Sprintf("%s seed %d (%s)", doing, seed, bug))
	}
}

func (l *bugLog) guard(doing string, seed uint64, work func()) { l.add(doing, seed, bugIn(work)) }

// report gives the first few, in an order that does not depend on the number of jobs.
func (l *bugLog) report(result *reports.Result) {
	const most = 5
	l.mutex.Lock()
	defer l.mutex.Unlock()
	notes := slices.Compact(slices.Sorted(slices.Values(l.notes)))
	for _, note := range notes[:min(len(notes), most)] {
		result.NoteBug(note)
	}
}
