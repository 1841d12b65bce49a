package stream

import (
	"maps"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/version"
)

// AsStored returns what is left of a content once a stream has kept it in AMQP 1.0's form, which has no room
// for arrays or tables among the application's headers.
func AsStored(original *amqp.Content, profile *version.Profile) *amqp.Content {
	stored := *original
	stored.ClusterID, stored.Present = "", stored.Present&^amqp.HasClusterID
	stored.Headers = maps.Clone(original.Headers)
	for key, value := range original.Headers {
		switch value.(type) {
		case []any, amqp.Table:
			if annotation := strings.HasPrefix(key, "x-") || key == "CC"; !annotation || !profile.MessageContainers ||
				key == "x-death" && !original.Died {
				delete(stored.Headers, key)
			}
		}
	}
	if len(stored.Headers) == 0 {
		stored.Headers = nil
	}
	if profile.MessageContainers && !stored.Persistent {
		stored.DeliveryMode = 1
	}
	return &stored
}
