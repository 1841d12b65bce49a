package serve_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/scenarios/serve"
)

func TestARealClientLearnsWhyItIsRefused(t *testing.T) {
	setup{}.run(t, func(t *testing.T, server *serve.Server) {
		for url, want := range map[string]int{
			"amqp://guest:wrong@localhost/":        amqp091.AccessRefused,
			"amqp://nobody:guest@localhost/":       amqp091.AccessRefused,
			"amqp://guest:guest@localhost/nowhere": amqp091.NotAllowed,
		} {
			_, err := dial(server, url)
			if refusal, _ := errors.AsType[*amqp091.Error](err); refusal == nil || refusal.Code != want {
				t.Errorf("%s: %v, want %v", url, err, want)
			}
		}
		wantWorking(t, openChannel(t, server))
	})
}

func TestHandshakes(t *testing.T) {
	const (
		told    = "authentication_failure_close"
		refused = "\x01\x93\x6cACCESS_REFUSED - Login was refused using authentication mechanism PLAIN. For details see the broker logfile."
	)
	rest := limits(frameMax, 0) + openVhost
	for name, c := range map[string]struct {
		send   string
		answer method
		begins string
	}{
		"wrong password":       {logIn("PLAIN", "\x00guest\x00wrong", told), closeMethod, refused},
		"unknown user":         {logIn("PLAIN", "\x00nobody\x00guest", told), closeMethod, refused},
		"acting as another":    {logIn("PLAIN", "guest\x00guest\x00guest", told), closeMethod, refused},
		"unknown vhost":        {asGuest + limits(frameMax, 0) + open.on(0, short("no"), "\x00\x00"), closeMethod, "\x02\x12\x20NOT_ALLOWED - vhost no not found"},
		"frames too small":     {asGuest + limits(100, 0), closeMethod, number(2, uint64(amqp.NotAllowed))},
		"frames of no limit":   {asGuest + limits(0, 0), closeMethod, number(2, uint64(amqp.NotAllowed))},
		"a channel too soon":   {asGuest + limits(frameMax, 0) + channelOpen.on(1, short("")), closeMethod, number(2, uint64(amqp.UnexpectedFrame))},
		"AMQPLAIN":             {logIn("AMQPLAIN", field("LOGIN", "guest")+field("PASSWORD", "guest")) + rest, openOK, ""},
		"heartbeats meanwhile": {heartbeat + asGuest + heartbeat + rest, openOK, ""},
	} {
		t.Run(name, func(t *testing.T) {
			setup{}.run(t, func(t *testing.T, server *serve.Server) {
				client := newRawClient(t, server.Pipe(1))
				client.ask(protocolHeader, start)
				if got := client.ask(c.send, c.answer); !strings.HasPrefix(got, c.begins) {
					t.Errorf("got %q, want %q", got, c.begins)
				}
			})
		})
	}
}

func TestAClientThatCannotBeToldOfARefusalIsHungUpOn(t *testing.T) {
	setup{}.run(t, func(t *testing.T, server *serve.Server) {
		client := newRawClient(t, server.Pipe(1))
		client.ask(protocolHeader, start)
		client.send(logIn("PLAIN", "\x00guest\x00wrong"))
		if got := client.rest(); got != "" {
			t.Errorf("got %q", got)
		}
	})
}

func TestAnotherProtocolGetsOurHeader(t *testing.T) {
	setup{}.run(t, func(t *testing.T, server *serve.Server) {
		for _, greeting := range []string{"GET / HTTP/1.1\r\n\r\n", "AMQP\x00\x01\x00\x00", "\x16\x03\x01\x02\x00\x01\x00\x01"} {
			client := newRawClient(t, server.Pipe(1))
			client.send(greeting)
			if got := client.rest(); got != protocolHeader {
				t.Errorf("%q got %q", greeting, got)
			}
		}
		wantWorking(t, openChannel(t, server))
	})
}

func TestAStalledHandshakeIsCutOff(t *testing.T) {
	setup{}.run(t, func(t *testing.T, server *serve.Server) {
		bystander := openChannel(t, server)
		for _, sent := range []string{"", "AM", protocolHeader, protocolHeader + asGuest[:9], protocolHeader + asGuest + limits(frameMax, 0)} {
			client, began := newRawClient(t, server.Pipe(1)), time.Now()
			client.send(sent)
			wantWorking(t, bystander)
			if client.rest(); time.Since(began) != 10*time.Second {
				t.Errorf("cut off %v after %q, in virtual time", time.Since(began), sent)
			}
		}
	})
}
