package reports

import (
	"cmp"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/warren/warren/reports/phrase"
)

// Progress tells how one scenario's run is going: by a bar on a terminal, and elsewhere by a line now and then.
// Quick runs tell nothing. Its methods do nothing on nil.
type Progress struct {
	to       *os.File
	terminal bool

	mutex       sync.Mutex
	what        string
	done, total int
	began, told time.Time
	bar         *progressbar.ProgressBar
}

const (
	barDelay      = 200 * time.Millisecond
	betweenFrames = 100 * time.Millisecond
	betweenLines  = 5 * time.Second
)

// NewProgress returns one that writes to a file.
func NewProgress(to *os.File) *Progress {
	return &Progress{to: to, terminal: term.IsTerminal(int(to.Fd())) && os.Getenv("TERM") != "dumb"}
}

// Begin starts a stage of so many seeds, or with zero of no known length.
func (p *Progress) Begin(what string, total int) {
	if p != nil {
		p.End()
		p.what, p.done, p.total, p.began, p.told = shorten(Printable(what), 32), 0, total, time.Now(), time.Now()
	}
}

// Step counts a seed. Any goroutine may call it.
func (p *Progress) Step() {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch p.done++; {
	case p.bar != nil && time.Since(p.told) > betweenFrames:
		p.told = time.Now()
		p.bar.Describe(p.words())
		_ = p.bar.Set(p.done) // a bar that cannot be drawn is no reason to stop
	case p.terminal && p.bar == nil && time.Since(p.began) > barDelay:
		p.bar = progressbar.NewOptions(cmp.Or(p.total, -1),
			progressbar.OptionSetWriter(p.to), progressbar.OptionSetWidth(20), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionClearOnFinish())
	case !p.terminal && time.Since(p.told) > betweenLines:
		p.told = time.Now()
		_, _ = fmt.Fprintln(p.to, p.words())
	}
}

func (p *Progress) words() string {
	return english.Sprintf("%s: %d%s seeds, %s a second", p.what, p.done, phrase.When(p.total > 0, english.Sprintf(" of %d", p.total)),
		roughNumber(float64(p.done)/time.Since(p.began).Seconds()))
}

// End takes the bar away.
func (p *Progress) End() {
	if p != nil && p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
