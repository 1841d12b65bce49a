package checkers_test

import (
	"testing"

	"github.com/warren/warren/checkers"
)

const (
	owedToBilling = "sent m1; owed m1; enqueued m1 billing;"
	owedToBoth    = "sent m1 to=billing,audit; owed m1; enqueued m1 billing; enqueued m1 audit;"
	deadLettered  = "removed m1 billing rejected dead-lettered;"
)

func TestAMessageIsOwedOnceItsProducerReportsSuccess(t *testing.T) {
	checkStories(t, checkers.NoLoss, []story{
		{name: "owed and applied", history: owedToBilling + "applied m1 biller"},
		{name: "owed on the write to the socket", history: "sent m1; owed m1", want: "billing publish-lost m1"},
		{name: "owed after its effect", history: "sent m1; applied m1 biller; owed m1"},
		{name: "owed after its copy has gone", history: "sent m1; removed m1 billing expired; owed m1", want: "billing expired m1"},
		{name: "owed on the database commit", history: "sent m1; owed m1; failed m1 nacked", want: "billing never-published m1"},
		{name: "a confirm that the caller never hears of", history: "sent m1; confirmed m1"},
		{name: "a failed publish is not owed", history: "sent m1; refused m1 billing overflow; failed m1 nacked"},
		{name: "a failed publish may still arrive", history: "sent m1; failed m1 connection-lost; applied m1 biller"},
		{name: "a history cut short proves no loss", cut: true, history: owedToBilling},
	})
}

func TestADebtIsSettledOnlyOnItsOwnBranch(t *testing.T) {
	checkStories(t, checkers.NoLoss, []story{
		{name: "both settled", history: owedToBoth + "applied m1 biller; held m1 audit"},
		{name: "an effect on the other", history: owedToBoth + "applied m1 biller; removed m1 audit overflow", want: "audit overflow m1"},
		{name: "a copy on the other", history: owedToBoth + "removed m1 billing purged; held m1 audit", want: "billing purged m1"},
		{
			name: "the other's copy in this queue", want: "audit purged m1",
			history: owedToBoth + deadLettered + "removed m1 audit purged; enqueued m1 audit of=billing dead-lettered; applied m1 auditor of=billing",
		},
		{name: "an effect of another message", history: owedToBilling + "sent m2; applied m2 biller", want: "billing node-lost m1"},
		{name: "a queue that the producer counts on", history: "sent m1 to=billing,audit?; owed m1; applied m1 biller", want: "audit not-routed m1"},
		{name: "an unroutable message owes one", history: "sent m1 to=nowhere; owed m1; refused m1 unroutable", want: "nowhere unroutable m1"},
		{name: "a returned message owes none", history: "sent m1 to=nowhere; refused m1 unroutable; failed m1 returned"},
		{
			name: "a refusal before routing hits every branch", want: "billing missing-exchange m1; audit missing-exchange m1",
			history: "sent m1 to=billing,audit; owed m1; refused m1 missing-exchange",
		},
	})
}

func TestACopyStillHeldSettlesItsDebt(t *testing.T) {
	checkStories(t, checkers.NoLoss, []story{
		{name: "ready in its queue", history: owedToBilling + "held m1 billing"},
		{name: "livelocked", history: owedToBilling + "livelocked m1 biller; held m1 billing unacked"},
		{name: "in a consumer's buffer", history: owedToBilling + "removed m1 billing auto-ack; held m1 biller"},
		{name: "in the producer's buffer, for every branch", history: "sent m1 to=billing,audit; owed m1; held m1 shop"},
		{name: "in a consumer's buffer, for one branch", history: owedToBoth + "held m1 biller", want: "audit node-lost m1"},
	})
}

func TestADebtFollowsItsCopyThroughDeadLettering(t *testing.T) {
	const parked = owedToBilling + deadLettered + "enqueued m1 parking of=billing dead-lettered;"
	checkStories(t, checkers.NoLoss, []story{
		{name: "parked", history: parked + "held m1 parking of=billing"},
		{name: "applied by another group", history: owedToBilling + deadLettered + "applied m1 retrier of=billing"},
		{name: "lost where it was parked", history: parked + "removed m1 parking of=billing expired", want: "parking expired m1"},
		{name: "lost on the way", history: owedToBilling + deadLettered, want: "billing dead-letter-lost m1"},
		{
			name: "routed nowhere", want: "billing dead-letter-unroutable m1",
			history: owedToBilling + deadLettered + "refused m1 billing dead-letter-unroutable",
		},
	})
}

func TestADebtFollowsItsCopyThroughARelay(t *testing.T) {
	const delivered = "sent m1 relays=audit; owed m1; enqueued m1 billing;"
	const relayed = delivered + "applied m1 biller; forwarded m1 biller; removed m1 billing acked;"
	checkStories(t, checkers.NoLoss, []story{
		{name: "applied at both stages", history: relayed + "applied m1 auditor of=billing>audit"},
		{name: "parked at the second", history: relayed + "held m1 audit of=billing>audit"},
		{name: "still before the first", history: delivered + "held m1 billing"},
		{name: "lost at the second", history: relayed + "removed m1 audit expired of=billing>audit", want: "audit expired m1"},
		{name: "lost between them", history: relayed, want: "billing publish-lost m1 by biller"},
		{name: "routed nowhere", history: delivered + "applied m1 biller; forwarded m1 biller; refused m1 unroutable of=billing; removed m1 billing acked",
			want: "billing unroutable m1"},
		{name: "never passed on", history: delivered + "applied m1 biller; removed m1 billing acked", want: "billing acked-before-effect m1"},
		{name: "passed on without its own effect", want: "billing claimed-not-applied m1",
			history: delivered + "skipped m1 biller claimed-not-applied; forwarded m1 biller; removed m1 billing acked; applied m1 auditor of=billing>audit"},
	})
}

func TestABatchSettlesOrLosesEachOfItsMessages(t *testing.T) {
	const packed = "sent m1; sent m2; packed m1 parent=m9; packed m2 parent=m9; owed m9; enqueued m9 billing;"
	checkStories(t, checkers.NoLoss, []story{
		{name: "still in its queue", history: packed + "held m9 billing"},
		{name: "expired", history: packed + "removed m9 billing expired", want: "billing expired m1 x2"},
		{name: "applied in part", history: packed + "applied m1 biller; removed m9 billing acked", want: "billing acked-before-effect m2"},
	})
}

func TestEveryForkOfADeadLetterMustSettle(t *testing.T) {
	const owed = "sent m1 forks=audit,retry; owed m1; enqueued m1 billing; "
	const forked = owed + "removed m1 billing expired dead-lettered; applied m1 auditor of=billing>audit; "
	checkStories(t, checkers.NoLoss, []story{
		{name: "none is owed if it never forks", history: owed + "applied m1 biller"},
		{name: "applied on one and parked on the other", history: forked + "held m1 retry of=billing>retry"},
		{name: "dropped on one", history: forked + "removed m1 retry overflow of=billing>retry", want: "retry overflow m1"},
		{name: "never heard of on one", history: forked, want: "billing dead-letter-lost m1"},
	})
}
