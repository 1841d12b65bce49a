package version

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// difference is a documented way in which the series from first to last depart from their verified neighbour.
// A series is written as a number, such as 313 for 3.13, and stands for its last patch release.
type difference struct {
	first, last int
	words       string
	apply       func(*Profile)
}

func lacks(keys ...string) func(*Profile) {
	return func(p *Profile) { p.Unknown = slices.Concat(p.Unknown, keys) }
}

func gains(keys ...string) func(*Profile) {
	return func(p *Profile) {
		p.Unknown = slices.DeleteFunc(slices.Clone(p.Unknown), func(key string) bool { return slices.Contains(keys, key) })
	}
}

var differences = []difference{
	{306, 306, "no x-overflow or ha-promote-on-failure", lacks("overflow", "ha-promote-on-failure")},
	{306, 306, "no x-first-death headers", func(p *Profile) { p.NoFirstDeathHeaders = true }},
	{306, 307, "no quorum queues, single active consumer or reject-publish-dlx",
		lacks("queue-type", "single-active-consumer", "overflow=reject-publish-dlx")},
	{306, 307, "no consumer timeout", func(p *Profile) { p.ConsumerTimeout = 0 }},
	{306, 307, "messages of up to 2 GiB", func(p *Profile) { p.MaxMessageSize = 1<<31 - 1 }},
	{306, 308, "no streams", lacks("queue-type=stream")},
	{306, 309, "no queue-version or dead-letter-strategy", lacks("queue-version", "dead-letter-strategy")},
	{308, 309, "quorum queues have no TTL and requeue to the front", func(p *Profile) {
		p.Quorum.NoTTL, p.Quorum.RequeuesToBack = true, false
	}},
	{311, 313, "a delivery limit does not widen the prefetch", func(p *Profile) { p.Quorum.LeaksCredit = false }},
	{311, 313, "streams take dead letters", func(p *Profile) { p.StreamsDropDeadLetters = false }},
	{312, 313, "a consumer timeout for each queue", gains("consumer-timeout")},
	{312, 313, "every classic queue is lazy", func(p *Profile) { p.AlwaysLazy = true }},
	{313, 313, "stream filters", gains("stream-filter", "stream-match-unfiltered")},
	{313, 313, "streams take nacks", func(p *Profile) { p.StreamsTakeNacks = true }},
	{313, 313, "message containers, with x-last-death headers", func(p *Profile) {
		p.MessageContainers, p.LastDeathHeaders, p.ReversesOlderDeaths, p.ExactHeaderMatch = true, true, false, true
	}},
	{313, 313, "no fsync before the confirm of a message of 4 KiB or more", func(p *Profile) { p.UnsyncedFrom = 4096 }},
	{400, 400, "frames from 4 KiB", func(p *Profile) { p.MinFrameSize = 4096 }},
	{400, 401, "metadata in Mnesia, with its partition handling", func(p *Profile) { p.Khepri = false }},
	{400, 401, "messages that overflow a quorum queue together are dead-lettered newest first",
		func(p *Profile) { p.Quorum.DropsNewestFirst = true }},
	{400, 401, "a mandatory direct reply is returned", func(p *Profile) { p.RepliesAreRouted = false }},
	{400, 401, "a healed partition can leave a channel on a deposed quorum leader",
		func(p *Profile) { p.Quorum.FindsMissedLeader = false }},
	{403, 403, "basic.nack does not count towards the delivery limit", func(p *Profile) { p.Quorum.NackIsFree = true }},
	{403, 403, "a dead letter's delivery count goes towards the next queue's limit", func(p *Profile) { p.Quorum.LimitSpansQueues = true }},
	{403, 403, "32 strict priorities in quorum queues", func(p *Profile) { p.Quorum.Priorities = Strict }},
	{403, 403, "consumers on an unreachable node keep their deliveries for a minute",
		func(p *Profile) { p.Quorum.UnreachableGrace = time.Minute }},
	{403, 403, "the consumer timeout covers quorum queues only, and cancels the consumer", func(p *Profile) { p.TimesOutQuorumOnly = true }},
	{403, 403, "no transient shared queues or channel-wide prefetch", func(p *Profile) {
		p.RefusesTransientQueues, p.IgnoresGlobalQos = true, true
	}},
}

var versionPattern = regexp.MustCompile(`^v?(\d{1,3})\.(\d{1,2})(?:[.+-].*)?$`)

// Of returns the profile of a version such as "3.13.7".
func Of(version string) (*Profile, error) {
	parts := versionPattern.FindStringSubmatch(version)
	if parts == nil {
		return nil, fmt.Errorf("%q is not a RabbitMQ version such as 3.10 or 4.2", version)
	}
	major, _ := strconv.Atoi(parts[1])
	minor, _ := strconv.Atoi(parts[2])
	series := 100*major + minor
	var profile Profile
	switch {
	case series >= 306 && series <= 313:
		profile = *V3
	case series >= 400 && series <= 403:
		profile = *V4
	default:
		return nil, fmt.Errorf("RabbitMQ %s is not modelled: versions run from 3.6 to 4.3", version)
	}
	profile.Name = fmt.Sprintf("%d.%d", major, minor)
	for _, d := range differences {
		if series >= d.first && series <= d.last {
			profile.Differences = append(profile.Differences, d.words)
			d.apply(&profile)
		}
	}
	return &profile, nil
}

// Knows reports whether the series has a key of a policy or of arguments, without "x-", and that value for it.
func (p *Profile) Knows(key, value string) bool {
	return !slices.Contains(p.Unknown, key) && !slices.Contains(p.Unknown, key+"="+value)
}
