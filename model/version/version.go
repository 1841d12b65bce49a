// Package version is the one table of how RabbitMQ versions differ. No other code compares versions.
package version

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// Profile is the behaviour of one RabbitMQ version.
type Profile struct {
	Name string

	// Mirroring is whether policies may have ha-* keys.
	Mirroring bool
	// NotForClassic lists policy keys that make a classic queue skip the whole policy.
	NotForClassic []string

	// MaxMessageSize is the default of max_message_size.
	MaxMessageSize int

	// SyncsBeforeConfirm is whether a classic queue's flush includes an fsync, unless it is set to queue-version 2.
	SyncsBeforeConfirm bool
	// IdleFlush is how long a classic queue must be idle to flush what no confirm waits for.
	IdleFlush time.Duration
	// BusyFlush is how many buffered publishes and acks make it flush anyway.
	BusyFlush int

	// ForgetsDownQueues is whether routing skips an unmirrored queue whose node is down, so that
	// a publish is confirmed and dropped. Otherwise it is nacked.
	ForgetsDownQueues bool
	// Khepri is whether metadata needs a majority, in place of Mnesia's partition modes.
	Khepri bool

	// LastDeathHeaders is whether dead-lettering adds x-last-death-*.
	LastDeathHeaders bool
	// ReversesOlderDeaths is whether each dead-lettering turns the rest of x-death round.
	ReversesOlderDeaths bool
	// NormalisesExpiration is whether the expiration property is rewritten from its value.
	NormalisesExpiration bool
	// UnknownExchangeTypeIsFatal is whether declaring one closes the connection, not just the channel.
	UnknownExchangeTypeIsFatal bool
}

// V3 is RabbitMQ 3.10.
var V3 = &Profile{
	Name:      "3.10",
	Mirroring: true,
	NotForClassic: []string{
		"max-age", "stream-max-segment-size-bytes", "initial-cluster-size", "queue-leader-locator",
		"delivery-limit", "dead-letter-strategy",
	},
	MaxMessageSize:             128 << 20,
	SyncsBeforeConfirm:         true,
	IdleFlush:                  200 * time.Millisecond,
	BusyFlush:                  32768,
	ForgetsDownQueues:          true,
	ReversesOlderDeaths:        true,
	UnknownExchangeTypeIsFatal: true,
}

// V4 is RabbitMQ 4.2.
var V4 = &Profile{
	Name: "4.2",
	NotForClassic: []string{
		"max-age", "stream-max-segment-size-bytes", "initial-cluster-size",
		"delivery-limit", "dead-letter-strategy", "max-in-memory-length", "max-in-memory-bytes", "target-group-size",
	},
	MaxMessageSize:       16 << 20,
	IdleFlush:            time.Second,
	BusyFlush:            4096,
	Khepri:               true,
	LastDeathHeaders:     true,
	NormalisesExpiration: true,
}

var versionPattern = regexp.MustCompile(`^v?(\d{1,3})\.(\d{1,3})(?:[.+-].*)?$`)

// Nearest returns the profile for a version such as "3.13.7", and whether it is that very release series.
func Nearest(version string) (profile *Profile, exact bool, err error) {
	parts := versionPattern.FindStringSubmatch(version)
	if parts == nil {
		return nil, false, fmt.Errorf("%q is not a RabbitMQ version such as 3.10 or 4.2", version)
	}
	minor, _ := strconv.Atoi(parts[2])
	switch {
	case parts[1] == "3" && minor >= 6 && minor <= 13:
		profile = V3
	case parts[1] == "4" && minor <= 3:
		profile = V4
	default:
		return nil, false, fmt.Errorf("RabbitMQ %s is not modelled: versions run from 3.6 to 4.3", version)
	}
	return profile, profile.Name == parts[1]+"."+parts[2], nil
}
