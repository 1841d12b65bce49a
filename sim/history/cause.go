package history

// Cause says why an event happened or a property broke. Its name is stable; its number is not.
type Cause uint8

// The causes. The table below says what each means.
const (
	NoCause Cause = iota

	// A publish goes astray.
	PublishLost
	NeverPublished
	Unroutable
	NotRouted
	MissingExchange
	QueueUnavailable

	// A queue lets a message go.
	Acked
	AutoAcked
	Rejected
	Expired
	Overflow
	DeliveryLimit
	Purged
	AutoDeleted
	QueueExpired
	Truncated
	DeadLetterUnroutable
	DeadLetterCycle
	DeadLetterLost

	// A node takes a message with it.
	TransientQueue
	TransientMessage
	Unflushed
	UnsyncedDisk
	DiskWiped
	NodeLost
	UnsyncedMirrorPromoted
	UnreplicatedAtPromotion
	PartitionLoser
	DelayedLost

	// A consumer lets a message go.
	AckedBeforeEffect
	ErrorSwallowed
	ClaimedNotApplied
	StaleVersion
	AlreadyRecorded
	CacheWiped
	StreamSkipped

	// A message comes again, or late.
	PublisherResent
	ConsumerLost
	RequeuedAfterError
	MirrorPromoted
	NodeRestarted
	LeaderElected
	AckTimedOut
	StreamReread
	DeadLetterRetry
	RoutedTwice
	CompetingConsumers
	ConcurrentWorkers
	BrokerReordered
	SetAside

	// A client fails.
	Nacked
	Returned
	ConnectionLost
	ClientCrashed
	TransientError
	Poison
	StoreFailed
	TransactionRolledBack
	NeverSent
	SubmittedTwice
	PublishFailed
	NoReply
	NotMarked

	// Something never finishes.
	Livelock
	NeverAcked
	NotConsuming
	AwaitingConfirm
	CannotConnect
	AlwaysRefused
	Blocked
	DeadLetterStuck
	BatchUnflushed

	// A bound is broken.
	Late
	Early
	NeverApplied
	Overtaken
	OverBound

	// No order of the operations explains them.
	Vanished
	Reappeared
	OutOfOrder
	Outranked
	StoreInconsistent

	// The cluster changes.
	Declared
	PromotionRefused
	PeerLost
	NodeJoined
	MinorityPaused
	SplitBrain
	AlarmRaised
	AlarmCleared
	ForcedRecovery

	// Users' own code goes wrong.
	NotApplied
	NotForwarded
	ProgramFailed
	NotFinished
	OwnProperty

	causeCount
)

var causes = [causeCount]struct{ name, meaning string }{
	NoCause: {"unexplained", "the history does not say why"},

	PublishLost:      {"publish-lost", "the publish never reached the queue, and the producer did not wait to find out"},
	NeverPublished:   {"never-published", "its caller was told that it had succeeded, but the publish failed or never happened"},
	Unroutable:       {"unroutable", "no binding matched, so the broker dropped it"},
	NotRouted:        {"not-routed", "the exchange did not route it to this queue"},
	MissingExchange:  {"missing-exchange", "the exchange did not exist"},
	QueueUnavailable: {"queue-unavailable", "the queue was down, so the broker dropped it"},

	Acked:                {"acked", "a consumer acknowledged it"},
	AutoAcked:            {"auto-ack", "the broker forgot it on delivery (auto-ack), and the consumer never applied it"},
	Rejected:             {"rejected", "a consumer rejected it, and the queue has no dead-letter exchange"},
	Expired:              {"expired", "its TTL ran out, and the queue has no dead-letter exchange"},
	Overflow:             {"overflow", "the queue was at its length limit"},
	DeliveryLimit:        {"delivery-limit", "it was returned more often than the delivery limit, and the queue has no dead-letter exchange"},
	AutoDeleted:          {"auto-deleted", "the queue deleted itself when its last consumer went"},
	QueueExpired:         {"queue-expired", "the queue went unused for its x-expires, and was deleted"},
	Truncated:            {"truncated", "the stream's retention dropped it"},
	Purged:               {"purged", "the queue was purged or deleted"},
	DeadLetterUnroutable: {"dead-letter-unroutable", "the dead-letter exchange is missing or routed it nowhere"},
	DeadLetterCycle:      {"dead-letter-cycle", "it came round to the same queue with no rejection between, so the broker dropped it"},
	DeadLetterLost:       {"dead-letter-lost", "dead-lettering is unconfirmed, and it never reached the target queue"},

	TransientQueue:          {"transient-queue", "the queue is not durable, and its node went down"},
	TransientMessage:        {"transient-message", "it was not persistent, and the queue's node went down"},
	Unflushed:               {"unflushed", "the node died before writing it to disk"},
	UnsyncedDisk:            {"unsynced-disk", "it was written but not synced when the power failed"},
	DiskWiped:               {"disk-wiped", "every disk that held it was wiped"},
	NodeLost:                {"node-lost", "the node that held it went down, and the queue did not get it back"},
	UnsyncedMirrorPromoted:  {"unsynced-mirror-promoted", "a mirror that had never been given it was promoted to master"},
	UnreplicatedAtPromotion: {"unreplicated-at-promotion", "it had not yet reached the mirror that was promoted"},
	DelayedLost:             {"delayed-lost", "a delayed exchange keeps it on one node only, and passes it on without a confirm"},
	PartitionLoser:          {"partition-loser", "only the losing side of a partition held it, and that side was restarted"},

	AckedBeforeEffect: {"acked-before-effect", "the consumer acknowledged it first, then never applied it"},
	ErrorSwallowed:    {"error-swallowed", "the handler failed and acknowledged it anyway"},
	ClaimedNotApplied: {"claimed-not-applied", "its id was claimed by an attempt that never applied it, so the retry was skipped"},
	StaleVersion:      {"stale-version", "a later version of its key was applied first, so it was skipped"},
	AlreadyRecorded:   {"already-recorded", "its id was already recorded"},

	PublisherResent:    {"resent", "the producer published it again"},
	ConsumerLost:       {"consumer-lost", "its consumer's channel died before the broker had the ack, so it was redelivered"},
	RequeuedAfterError: {"requeued", "the handler failed and requeued it"},
	MirrorPromoted:     {"mirror-promoted", "a promoted mirror delivered it again"},
	NodeRestarted:      {"node-restarted", "a restarted node read it back from disk"},
	LeaderElected:      {"leader-elected", "a new leader took the queue over"},
	AckTimedOut:        {"consumer-timeout", "a delivery outlasted consumer_timeout, so the broker closed its channel and redelivered"},
	StreamReread:       {"stream-reread", "a consumer read that part of the stream again"},
	DeadLetterRetry:    {"dead-letter-retry", "it came back through a dead-letter exchange"},
	RoutedTwice:        {"routed-twice", "it reached the same consumer by two routes"},
	CompetingConsumers: {"competing-consumers", "two instances handled messages of one key at once"},
	ConcurrentWorkers:  {"concurrent-workers", "two workers of one instance handled messages of one key at once"},
	SetAside:           {"set-aside", "its handler failed, and it was put aside while later ones were applied"},
	BrokerReordered:    {"broker-reordered", "the broker delivered a later message first"},

	Nacked:                {"nacked", "the broker nacked it"},
	Returned:              {"returned", "the broker returned it as unroutable"},
	ConnectionLost:        {"connection-lost", "the connection died"},
	ClientCrashed:         {"client-crashed", "the process died"},
	TransientError:        {"transient-error", "a transient error"},
	Poison:                {"poison", "a poison message"},
	StoreFailed:           {"store-failed", "a call to the database or cache failed"},
	TransactionRolledBack: {"rolled-back", "it was published inside a database transaction that rolled back"},
	NeverSent:             {"never-sent", "no producer sent it"},

	Livelock:        {"livelock", "it is delivered again and again, and never acknowledged"},
	NeverAcked:      {"never-acked", "a consumer holds it and will never acknowledge it"},
	NotConsuming:    {"not-consuming", "no consumer is taking messages from the queue"},
	AwaitingConfirm: {"awaiting-confirm", "the producer waits for a confirm that will never come"},
	CannotConnect:   {"cannot-connect", "the producer has no working connection and will not get one"},
	Blocked:         {"blocked", "a memory or disk alarm blocks the producer's connection, and never clears"},
	DeadLetterStuck: {"dead-letter-stuck", "it is dead-lettered at least once, and no target queue will confirm it"},
	StreamSkipped:   {"stream-skipped", "the stream holds it, but a consumer started after it or passed it by"},
	BatchUnflushed:  {"batch-unflushed", "it waits in a batch that will never fill"},
	CacheWiped:      {"cache-wiped", "it was waiting in a list in the cache, which lost its keys"},
	SubmittedTwice:  {"submitted-twice", "its caller submitted it a second time"},
	PublishFailed:   {"publish-failed", "its onward publish was not confirmed"},
	NotMarked:       {"not-marked", "its row in the outbox is not marked as sent"},
	NoReply:         {"no-reply", "no reply came in time"},
	Late:            {"late", "its effect came after its deadline"},
	Early:           {"early", "its effect came too long before it was due"},
	NeverApplied:    {"never-applied", "no consumer ever applied it"},
	Overtaken:       {"overtaken", "too many messages of a lower priority were applied while it waited"},
	OverBound:       {"over-bound", "more messages were waiting than max_backlog allows"},
	AlwaysRefused:   {"always-refused", "the broker refuses every resend"},

	Vanished:          {"vanished", "its publish was confirmed, yet it was never settled or dropped, and the queue does not hold it"},
	Reappeared:        {"reappeared", "it came out again with no requeue, lost channel, failover or second publish to explain that"},
	OutOfOrder:        {"out-of-order", "a message that was published after it came out first"},
	Outranked:         {"outranked", "it came out while a message of a higher priority was waiting"},
	StoreInconsistent: {"store-inconsistent", "the calls to a store for its key saw what no single register could hold"},

	Declared:         {"declared", "it was declared"},
	PromotionRefused: {"promotion-refused", "no mirror is synchronised, so none is promoted"},
	PeerLost:         {"peer-lost", "lost contact with another node"},
	NodeJoined:       {"node-joined", "is running again"},
	MinorityPaused:   {"minority-paused", "pauses, as it cannot see a majority"},
	AlarmRaised:      {"alarm-raised", "raises an alarm, which blocks publishers on every node"},
	AlarmCleared:     {"alarm-cleared", "clears its alarm"},
	ForcedRecovery:   {"forced-recovery", "most members have lost their data, so the queue starts again from the best copy left"},
	SplitBrain:       {"split-brain", "finds that the cluster has split"},

	NotApplied:    {"not-applied", "its handler returned without applying it, and with no error"},
	NotForwarded:  {"not-forwarded", "its consumer was done with it, and never published it onward"},
	ProgramFailed: {"program-failed", "the program ended with an error"},
	NotFinished:   {"not-finished", "the program has stopped getting anywhere, and has not ended"},
	OwnProperty:   {"violated", "a property of the test's own does not hold"},
}

func (c Cause) String() string { return causes[c].name }

// Meaning explains the cause in a clause.
func (c Cause) Meaning() string { return causes[c].meaning }

// CauseNamed returns the cause of a name, and reports whether there is one.
func CauseNamed(name string) (Cause, bool) {
	for cause := NoCause; cause < causeCount && name != ""; cause++ {
		if causes[cause].name == name {
			return cause, true
		}
	}
	return NoCause, false
}
