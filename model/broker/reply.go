package broker

import (
	"fmt"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
)

// A direct reply goes straight to the channel that its address names, by way of no queue.

const replyAddress = amqp.DirectReplyTo + ".%d.%d.%d"

func (ch *channel) consumeReplies(sub *subscription) *amqp.Error {
	switch {
	case !sub.NoAck:
		return amqp.Errorf(amqp.PreconditionFailed, "reply consumer cannot acknowledge")
	case ch.replies != nil:
		return amqp.Errorf(amqp.PreconditionFailed, "reply consumer already set")
	}
	ch.replies = sub
	ch.subscribed(sub)
	return nil
}

func (ch *channel) replyAddress() (string, *amqp.Error) {
	if ch.replies == nil {
		return "", amqp.Errorf(amqp.PreconditionFailed, "fast reply consumer does not exist")
	}
	return fmt.Sprintf(replyAddress, ch.address.Node, ch.address.ID, ch.replies.Tag), nil
}

func (c *Cluster) parseReplyAddress(key string) (to queue.Subscription, valid bool) {
	if !strings.HasPrefix(key, amqp.DirectReplyTo) {
		return to, false
	}
	_, err := fmt.Sscanf(key, replyAddress, &to.Channel.Node, &to.Channel.ID, &to.Tag)
	return to, err == nil && to.Channel.Node >= 1 && int(to.Channel.Node) <= c.Size()
}

// awaitingReply returns the channel at an address, if it is still listening there.
func (c *Cluster) awaitingReply(to queue.Subscription, vhost string) *channel {
	ch := c.channel(to.Channel.ID)
	if ch == nil || ch.replies == nil || ch.replies.Tag != to.Tag || ch.node.id != to.Channel.Node || ch.connection.vhost != vhost {
		return nil
	}
	return ch
}

func (ch *channel) sendReply(to queue.Subscription, message amqp.Message, size int) {
	vhost := ch.connection.vhost
	ch.node.tell(to.Channel.Node, func(n *Node) {
		if asker := n.cluster.awaitingReply(to, vhost); asker != nil {
			asker.limiter.Unsent++
			asker.send(&amqp.Frame{Method: amqp.BasicDeliver, Tag: asker.lastTag + 1, Message: message, Args: asker.replies.args}, size)
			if n.cluster.profile.RepliesAreRouted {
				asker.lastTag++
			}
		}
	})
}

// declareReplies is how a server finds out whether a caller is still there.
func (ch *channel) declareReplies(name string) *amqp.Error {
	c := ch.node.cluster
	if to, valid := c.parseReplyAddress(name); name != amqp.DirectReplyTo && (!valid || c.awaitingReply(to, ch.connection.vhost) == nil) {
		return amqp.Errorf(amqp.NotFound, "no %s", ch.name(name).Describe("queue"))
	}
	ch.declared(name, result{consumers: 1})
	return nil
}
