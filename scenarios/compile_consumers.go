package scenarios

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/stream"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim/history"
)

const (
	maxWorkers = 100_000
	// maxDeaths stays under the number of failures that is taken for a livelock.
	maxDeaths = 500
)

func (c *compiler) compileConsumers() error { return each(c.file.Consumers, c.addConsumer) }

func (c *compiler) addConsumer(entry *consumerEntry) error {
	config, source := entry.Config, entry.Source
	if err := firstError(needs(source, "consumer", "queue"), checkLimits(source, &config), checkCombinations(source, &config)); err != nil {
		return err
	}
	uses := func(strategies ...app.Strategy) bool { return slices.Contains(strategies, config.Idempotency) }
	c.noteIdle(source, config.Name,
		conflict{uses(app.NoStrategy, app.Version, app.Upsert), "dedup_by", "an idempotency that looks at ids"},
		conflict{!uses(app.SetNX, app.Lease), "dedup_ttl", "idempotency: setnx or lease"},
		conflict{!uses(app.Lease, app.Lock), "lease", "idempotency: lease or lock"},
		conflict{config.MaxDeaths == 0, "on_max_deaths", "max_deaths"},
		conflict{c.file.Database.Shards == 1 && c.file.Cache.Shards == 1, "shard_by", "a store that has shards"},
	)
	p := party{name: config.Name, role: fault.Consumers, sites: config.Sites()}
	if err := c.addParty(source, &config.ClientConfig, p, len(c.cast.Groups), config.InstanceNames()); err != nil {
		return err
	}
	q, err := c.findQueue(source.At("queue"), topology.Name{Vhost: config.Vhost, Name: config.Queue})
	if err != nil {
		return err
	}
	config.QueueID, config.OnStream, config.Declarations = q.ID, q.Type() == topology.Stream, c.redeclareQueue(q)
	if err := firstError(c.checkSubscription(source, &config, q), c.checkRoutes(source, &config)); err != nil {
		return err
	}
	if i := slices.IndexFunc(c.cast.Groups, func(g history.Group) bool { return g.Queue == q.ID }); i >= 0 && !config.OnStream {
		c.notes = append(c.notes, sharedQueueNote(c.cast.Groups[i].Name, config.Name, c.cast.Queues[q.ID]))
	}
	group := history.Group{
		Name: config.Name, Queue: q.ID, Effect: config.HistoryEffect(), Stream: config.OnStream,
		MaxBacklog: entry.MaxBacklog, MaxOvertakes: entry.MaxOvertakes, Lives: config.CacheLives(),
	}
	if config.Autoscale != nil {
		group.Scales = config.Instances
	}
	relays := config.Publish != nil && !config.Publish.Reply
	if config.OnStream || relays || config.ErrorRoute != nil {
		if group.Share = history.QueueID(len(c.cast.Queues) + 2*len(c.cast.Groups)); relays {
			group.Own = group.Share + 1
		}
	}
	if group.Share >= history.MaxQueues {
		return source.Errorf("a scenario can have at most %d queues, less two for each consumer", history.MaxQueues)
	}
	c.cast.Groups, c.plan.Consumers = append(c.cast.Groups, group), append(c.plan.Consumers, config)
	return nil
}

func checkLimits(source *document.Node, c *app.ConsumerConfig) error {
	limits := []error{
		within(source, "instances", c.Instances, 1, maxClients), within(source, "workers", c.Workers, 1, maxWorkers),
		within(source, "lease", c.Lease, time.Millisecond, day), within(source, "max_deaths", c.MaxDeaths, 0, maxDeaths),
	}
	if a := c.Autoscale; a != nil {
		limits = append(limits, within(source, "autoscale.max", a.Max, c.Instances, maxClients),
			within(source, "autoscale.per_instance", a.PerInstance, 1, maxMessages), within(source, "autoscale.every", a.Every, time.Second/10, day))
	}
	if c.Batch != nil {
		limits = append(limits, within(source, "batch.size", c.Batch.Size, 1, maxBatchSize), within(source, "batch.each", c.Batch.Each, 0, time.Minute))
	}
	if c.Retry != nil {
		limits = append(limits, within(source, "retry.attempts", c.Retry.Attempts, 1, 100_000), within(source, "retry.multiplier", c.Retry.Multiplier, 1, 1000))
	}
	for _, shelf := range []struct {
		key    string
		config *app.ShelfConfig
	}{{"defer", c.Defer}, {"compensate", c.Compensate}} {
		if s := shelf.config; s != nil {
			limits = append(limits, within(source, shelf.key+".every", s.Every, time.Millisecond, longestTime),
				within(source, shelf.key+".take", s.Take, 1, maxMessages), within(source, shelf.key+".attempts", int(s.Attempts), 1, 1000))
		}
	}
	return firstError(limits...)
}

func checkCombinations(source *document.Node, c *app.ConsumerConfig) error {
	return firstConflict(source,
		conflict{c.Idempotency == app.Upsert && !c.Effect.InDatabase(), "idempotency", "cannot be upsert: this effect has no row"},
		conflict{c.Idempotency == app.CalleeKey && c.Effect != app.External, "idempotency", "can be callee-key only with effect: external"},
		conflict{c.Idempotency != app.NoStrategy && c.Effect == app.NoEffect, "idempotency", "has nothing to guard under effect: none"},
		conflict{c.CommitOffset == app.OffsetWithEffect && (c.Idempotency != app.NoStrategy || !c.Effect.InDatabase()),
			"commit_offset", "can be with-effect only for an effect in the database, and with no other idempotency"},
		conflict{c.Batch != nil && (!c.IsOneWrite() || c.WaitForPredecessor > 0),
			"batch", "is one write, so it cannot go with wait_for_predecessor, or an idempotency that makes calls of its own"},
		conflict{c.BlocksIO && c.Workers > 1, "workers", "must be 1 under blocks_io, as there is one thread"},
		conflict{c.CumulativeAck > 0 && c.Ack == app.AckAuto, "cumulative_ack", "cannot go with ack: auto"},
		conflict{c.Uses(app.Republish) && c.ErrorRoute == nil, "error_route", "is needed by the policy publish"},
		conflict{!c.Uses(app.Republish) && c.ErrorRoute != nil, "error_route", "is unused: no policy is publish"},
		conflict{!c.Uses(app.Park) && c.Compensate != nil, "compensate", "is unused: no policy is park"},
		conflict{c.ErrorRoute != nil && c.ErrorRoute.Reply, "error_route.reply", "is not modelled: a failed request gets no reply"},
		conflict{c.CommitOffset != app.OffsetNever && (c.Defer != nil || c.Compensate != nil), "commit_offset", "cannot go with defer or compensate"},
	)
}

// checkSubscription refuses a consumer that the broker would, and an argument that it would silently ignore.
func (c *compiler) checkSubscription(source *document.Node, config *app.ConsumerConfig, q *topology.Queue) error {
	for _, key := range slices.Sorted(maps.Keys(config.Arguments)) {
		if known := topology.ConsumerArguments(); !slices.Contains(known, key) {
			return source.At("arguments", key).Errorf("unknown key %q in the arguments of consumer %q%s", key, config.Name, document.Suggest(key, known))
		}
	}
	c.noteIgnored(config.Arguments)
	understood, err := c.topology.CheckConsumer(q, config.Arguments)
	if err != nil {
		return refusal(source, "arguments", err.Reason)
	}
	c.filters = append(c.filters, stream.NewFilter(understood))
	if config.OnStream && (config.Prefetch == 0 || config.Ack == app.AckAuto || config.Poll > 0) {
		return source.Errorf("RabbitMQ refuses a consumer of a stream unless it subscribes, sets a prefetch and acknowledges")
	}
	return firstConflict(source,
		conflict{!config.OnStream && config.CommitOffset != app.OffsetNever, "commit_offset", "needs a stream"},
		conflict{config.OnStream && config.Autoscale != nil, "autoscale", "cannot help on a stream, which every instance reads all of"},
	)
}

func (c *compiler) checkRoutes(source *document.Node, config *app.ConsumerConfig) error {
	for _, route := range config.Routes() {
		at := source.Get(config.KeyOf(route))
		err := firstError(c.checkAddress(at, &route.Address, &config.ClientConfig), firstConflict(at,
			conflict{route.Reply && (route.Exchange != "" || route.RoutingKey != nil), "reply", "takes the place of exchange and routing_key"},
			conflict{route.Spacing > 0 && route.Expiration != nil, "spacing", "takes the place of expiration"},
		))
		if err != nil {
			return err
		}
	}
	return nil
}
