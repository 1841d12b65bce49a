package scenarios

import (
	"testing"

	"github.com/warren/warren/checkers"
)

// delayed publishes to wait, whose messages expire into a fanout of q and mail.
const delayed = `queues=[{name: q}, {name: mail}, {name: wait, arguments: {x-message-ttl: 50, x-dead-letter-exchange: due}}] ; ` +
	`exchanges=[{name: due, type: fanout}] ; bindings=[{source: due, destination: q}, {source: due, destination: mail}] ; p.routing_key=wait ; `

// retried rejects into a fanout of retry, which leads back to q, and log.
const retried = `queues=[{name: q, arguments: {x-dead-letter-exchange: failed}}, {name: log}, ` +
	`{name: retry, arguments: {x-message-ttl: 50, x-dead-letter-exchange: "", x-dead-letter-routing-key: q}}] ; ` +
	`exchanges=[{name: failed, type: fanout}] ; bindings=[{source: failed, destination: retry}, {source: failed, destination: log}] ; ` +
	`c.on_error=reject ; c.fail.transient=30% ; `

func TestADebtFollowsEveryForkOfADeadLetter(t *testing.T) {
	checkVerdicts(t, []verdictCase{
		{"both forks get through", delayed, "pass"},
		{"one overflows", delayed + "queues.mail.arguments.x-max-length=1", "no-loss/overflow"},
		{"one closes a cycle", delayed + "bindings.1.destination=wait", "no-loss/dead-letter-cycle"},
		{"a retry loop forks each time round", retried, "pass"},
		{"a copy in the log does not stand in for the work", retried + "queues.retry.arguments={x-message-ttl: 50}", "no-loss/expired"},
		{"a loop that never ends is stored", retried + "p.messages=3 ; c.fail.poison=100%", "drains/livelock"},
	})
}

func TestEachForkIsCountedOnItsOwn(t *testing.T) {
	result := trialOf(t, delayed+"queues.mail.arguments.x-max-length=30")
	if want := (checkers.Counts{Sent: 1000, Applied: 1000, Parked: 300, Lost: 700}); result.Messages != want || result.Violations[0].Queue != "mail" {
		t.Errorf("got %+v at %s, want %+v at mail", result.Messages, result.Violations[0].Queue, want)
	}
}

func TestReachesHoldsBeyondADeadLetterExchange(t *testing.T) {
	checkVerdicts(t, []verdictCase{
		{"every message gets there", delayed + "p.reaches=[q, mail]", "pass"},
		{"its binding is gone", delayed + "p.reaches=[q, mail] ; bindings.1=null", "no-loss/not-routed"},
		{"only failures get there", retried + "p.reaches=[q, log]", "no-loss/not-routed"},
		{"a loss on the way is the one cause", delayed + "p.reaches=[q] ; queues.wait.arguments.x-max-length=1 ; " +
			"queues.wait.arguments.x-overflow=reject-publish ; p.confirm=none", "no-loss/overflow"},
	})
}

func TestAResendThroughADelayQueueIsStillAResend(t *testing.T) {
	checkVerdicts(t, []verdictCase{
		{"one target", delayed + "bindings.1=null ; c.idempotency=none ; faults=[{kind: lose-confirm, target: p}]", "idempotent/resent"},
		{"two", delayed + "c.idempotency=none ; faults=[{kind: lose-confirm, target: p}]", "idempotent/resent"},
	})
}
