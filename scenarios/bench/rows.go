package main

import "time"

// row is one line of the table.
type row struct {
	name, work string
	measure    measure
}

var rows = []row{
	// These come first, as Linux counts this process's own peak in that of each one that it starts.
	{"backlog", "a backlog of ten million messages", fitsIn(running(backlog), 10_000_000, 1.5)},
	{"seeds", "memory of 50,000 seeds, against 5,000", levelMemory(manySeeds, 50_000)},

	{"single", "single.yaml", ofCeiling("single.yaml", 1, 4)},
	{"mirrored", "mirrored.yaml", ofCeiling("mirrored.yaml", 1, 10)},
	{"quorum", "quorum.yaml", ofCeiling("quorum.yaml", 1, 10)},
	{"failover", "failover.yaml, 2,000 seeds", ofCeiling("failover.yaml", 2000, 10)},
	{"cores", "the same on two cores, against one", onTwoCores("failover.yaml", 2000, 1.8)},

	{"bindings", "10,000 topic bindings", tenfold(running(topicBindings), 10_000)},
	{"queues", "1,000 mirrored queues and a crash", tenfold(running(manyQueues), 1000)},
	{"quorums", "1,000 quorum queues and a crash", tenfold(running(manyQuorumQueues), 1000)},
	{"consumers", "500 consumers of one queue", tenfold(running(manyConsumers), 500)},
	{"keys", "a million keys", tenfold(running(manyKeys), 1_000_000)},
	{"priorities", "a million with priorities, TTL, dead-lettering", tenfold(running(priorities), 1_000_000)},
	{"requeue", "a million deliveries requeued at once", tenfold(running(massRequeue), 1_000_000)},
	{"sync", "a mirror sync a million deep", tenfold(running(deepSync), 1_000_000)},
	{"shrink", "shrinking a failure of 200,000 messages", tenfold(shrinking, 200_000)},
	{"plot", "plots of ten million messages", tenfold(plotting, 10_000_000)},
	{"lint", "lint on an export of 10,000 queues", tenfold(linting, 10_000)},
	{"init", "init on the same", tenfold(initialising, 10_000)},
	{"sweep", "a sweep of 100 settings", tenfold(sweeping, 100)},
	{"merge", "a merge of 200 shards", tenfold(merging, 200)},

	{"check", "check on a history of a million lines", tenfold(checking, 1_000_000)},
	{"history", "writing one with replay --history", tenfold(recording, 1_000_000)},
	{"handler", "a handler in go test, 100 messages a seed", seedsASecond("Handler", 2000, 200)},
	{"program", "amqp091-go clients in virtual time, the same", seedsASecond("Program", 300, 50)},
	{"handlers", "a handler, 200,000 messages", tenfold(goTesting("Handler", 1), 200_000)},
	{"programs", "amqp091-go clients, 20,000 messages", tenfold(goTesting("Program", 1), 20_000)},
	{"serve", "confirmed publishes, against RabbitMQ 4.2", againstRabbitMQ(2)},
	{"delay", "1,000 messages delayed for ten days", within(running(tenDayDelay), 1000, 100*time.Millisecond)},
}
