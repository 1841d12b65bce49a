package serve

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// pipe is one end of a connection in memory. Unlike net.Pipe's, its writes never wait: a client that held its mutex
// through one would stop testing/synctest's clock.
type pipe struct{ in, out *stream }

// stream is one direction of a pipe.
type stream struct {
	mutex    sync.Mutex
	changed  sync.Cond
	bytes    bytes.Buffer
	deadline time.Time
	alarm    *time.Timer
	alarmAt  time.Time // zero unless it is set

	readerGone, writerGone bool
}

func newPipe() (near, far *pipe) {
	a, b := &stream{}, &stream{}
	a.changed.L, b.changed.L = &a.mutex, &b.mutex
	return &pipe{a, b}, &pipe{b, a}
}

func (s *stream) change(how func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	how()
	s.changed.Broadcast()
}

func (p *pipe) Read(into []byte) (int, error) {
	s := p.in
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for ; ; s.changed.Wait() {
		switch {
		case s.readerGone:
			return 0, net.ErrClosed
		case s.bytes.Len() > 0:
			return s.bytes.Read(into)
		case s.writerGone:
			return 0, io.EOF
		case s.deadline.IsZero():
		case !time.Now().Before(s.deadline):
			return 0, os.ErrDeadlineExceeded
		case s.alarm == nil:
			s.alarm, s.alarmAt = time.AfterFunc(time.Until(s.deadline), func() { s.change(func() { s.alarmAt = time.Time{} }) }), s.deadline
		case s.alarmAt.IsZero() || s.deadline.Before(s.alarmAt): // one that is early spares resetting it for every frame
			s.alarmAt = s.deadline
			s.alarm.Reset(time.Until(s.deadline))
		}
	}
}

func (p *pipe) Write(data []byte) (written int, err error) {
	p.out.change(func() {
		switch {
		case p.out.writerGone:
			err = net.ErrClosed
		case p.out.readerGone:
			err = syscall.EPIPE
		default:
			written, err = p.out.bytes.Write(data)
		}
	})
	return written, err
}

func (p *pipe) Close() error {
	p.out.change(func() { p.out.writerGone = true })
	p.in.change(func() {
		if p.in.readerGone = true; p.in.alarm != nil {
			p.in.alarm.Stop()
		}
	})
	return nil
}

func (p *pipe) SetReadDeadline(at time.Time) error {
	p.in.change(func() { p.in.deadline = at })
	return nil
}

func (p *pipe) SetDeadline(at time.Time) error { return p.SetReadDeadline(at) }

func (*pipe) SetWriteDeadline(time.Time) error { return nil }

func (*pipe) LocalAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

func (*pipe) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 5672} }
