package scenarios

import (
	"cmp"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/warren/warren/model"
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim/history"
)

const (
	maxVariants  = 10_000 // of one producer
	maxBatchSize = 10_000
	maxPhases    = 1000
)

// origination is one variant of one producer's messages, and where that counts on them to get.
type origination struct {
	vhost   string
	content *amqp.Content
	reaches []history.QueueID
}

func (c *compiler) compileProducers() error {
	if len(c.file.Producers) == 0 && c.code.Program == nil {
		return c.tree.At("producers").Errorf("the scenario has no producers, so it would test nothing")
	}
	c.cast.Clients = []history.Client{{}}
	return each(c.file.Producers, c.addProducer)
}

func (c *compiler) compileSelection() error {
	if c.tree.Get("only") == nil {
		return nil
	}
	for i, span := range c.file.Only {
		switch at := c.tree.Get("only").Items[i]; {
		case int64(span.Last) > int64(c.cast.Messages):
			return at.Errorf("there is no %s: the producers have %d messages", span.Last, c.cast.Messages)
		case i > 0 && span.First <= c.file.Only[i-1].Last:
			return at.Errorf("only must list its messages in order, each once")
		}
	}
	if c.plan.Only = c.file.Only; len(c.plan.Only) == 0 {
		return c.tree.At("only").Errorf("only is empty, so nothing would be sent")
	}
	return nil
}

// messagesOf returns a producer's, selected or not.
func (s *Scenario) messagesOf(producer int) app.Span {
	span := app.Span{}
	for i := range producer + 1 {
		span = app.Span{First: span.Last + 1, Last: span.Last + history.MessageID(s.plan.Producers[i].Messages)}
	}
	return span
}

func (c *compiler) addProducer(entry *producerEntry) error {
	config, source := entry.Config, entry.Source
	if err := firstError(checkProducer(source, &config), schedule(source, &config)); err != nil {
		return err
	}
	unheard := config.Confirm == app.NoConfirms
	c.noteIdle(source, config.Name,
		conflict{unheard && config.Resend, "resend", "confirms"}, conflict{unheard, "confirm_timeout", "confirms"},
		conflict{config.Confirm != app.ConfirmAsync && config.RPC == nil, "window", "confirm: async or rpc"},
		conflict{!config.Resend, "attempts", "resend"},
	)
	processes := []string{config.Name}
	if config.Outbox != nil {
		config.Commit = app.BeforePublish
		for i := range config.Outbox.Relays {
			processes = append(processes, config.RelayName(i+1))
		}
	}
	c.cast.Messages += config.Messages
	if c.keys += config.Keys; c.cast.Messages > maxMessages || c.keys > maxMessages {
		return source.Errorf("a scenario can have at most %d messages, and as many keys", maxMessages)
	}
	p := party{name: config.Name, role: fault.Producers, sites: config.Sites()}
	err := inTurn(
		func() error { return c.addParty(source, &config.ClientConfig, p, history.NoGroup, processes) },
		func() error { return c.addVariants(entry, &config) },
		func() error { return c.addReplyQueue(source, &config) },
	)
	c.plan.Producers = append(c.plan.Producers, config)
	return err
}

// conflict is a key that makes no sense under a condition.
type conflict struct {
	holds    bool
	key, why string
}

func firstConflict(source *document.Node, conflicts ...conflict) error {
	for _, c := range conflicts {
		if c.holds {
			return source.At(strings.Split(c.key, ".")...).Errorf("%s %s", c.key, c.why)
		}
	}
	return nil
}

// noteIdle tells of keys that are written but lack what they act on. They are no error, so that one --set can turn that off.
func (c *compiler) noteIdle(source *document.Node, owner string, idle ...conflict) {
	for _, each := range idle {
		if each.holds && source.Get(each.key) != nil {
			c.note("%s of %s has no effect without %s", each.key, owner, each.why)
		}
	}
}

func checkProducer(source *document.Node, p *app.ProducerConfig) error {
	waits := p.Confirm == app.ConfirmEach || p.Confirm == app.Transactional
	limits := []error{
		within(source, "messages", p.Messages, 1, maxMessages), within(source, "keys", p.Keys, 0, maxMessages),
		within(source, "resend_delay", p.ResendDelay, time.Millisecond, day), within(source, "confirm_every", p.ConfirmEvery, 1, maxMessages),
		firstConflict(source,
			conflict{p.Rollback > 0 && p.Commit == app.NoCommit && p.Outbox == nil, "rollback", "needs a database transaction: set commit or outbox"},
			conflict{p.Skew < halfAndHalf, "skew", "must be from 50%, which is even, to 100%"},
			conflict{p.Keys == 0 && p.Skew > halfAndHalf, "skew", "needs keys"},
			conflict{p.Keys == 0 && p.Shards > 0, "shards", "needs keys"},
			conflict{p.Keys == 0 && p.OnePerKey, "one_per_key", "needs keys"},
			conflict{p.ConfirmEvery > 1 && !waits, "confirm_every", "needs confirm: each or tx"},
			conflict{p.TellCaller == app.AtOnce && (p.Commit != app.NoCommit || p.Outbox != nil || p.RPC != nil),
				"tell_caller", "cannot go with commit, outbox or rpc, which decide when a message has succeeded"},
			conflict{p.Outbox != nil && (p.Commit == app.AfterPublish || p.Batch != nil || p.SubmitTwice > 0),
				"outbox", "cannot go with commit: after-publish, batch or submit_twice"},
			conflict{p.RPC != nil && (p.Commit != app.NoCommit || p.Outbox != nil || p.Batch != nil || p.Resend || p.SubmitTwice > 0),
				"rpc", "cannot go with commit, outbox, batch, submit_twice or resend; rpc.attempts sends a request again"},
		),
	}
	if o := p.Outbox; o != nil {
		limits = append(limits, within(source, "outbox.every", o.Every, time.Millisecond, longestTime),
			within(source, "outbox.limit", o.Limit, 1, maxMessages), within(source, "outbox.relays", o.Relays, 1, maxClients))
	}
	if p.Batch != nil {
		limits = append(limits, within(source, "batch.size", p.Batch.Size, 1, maxBatchSize))
	}
	if p.RPC != nil {
		limits = append(limits, within(source, "rpc.timeout", p.RPC.Timeout, time.Millisecond, day), within(source, "rpc.attempts", p.RPC.Attempts, 1, 1000))
	}
	return firstError(limits...)
}

func schedule(source *document.Node, p *app.ProducerConfig) error {
	var length time.Duration
	for i, phase := range p.Phases {
		if length += phase.For; phase.For < time.Microsecond || length > longestTime || i == maxPhases {
			return source.Get("phases").Items[i].Errorf("each phase needs a `for`, and at most %d together can last at most ten years", maxPhases)
		}
	}
	if p.Schedule = app.NewSchedule(p.Rate, p.Phases); p.Phases != nil && p.Schedule != nil && source.Get("messages") == nil {
		p.Messages = p.Schedule.Messages()
	}
	return firstConflict(source,
		conflict{len(p.Phases) > 0 && p.Rate.Messages > 0, "rate", "cannot go with phases: give each phase its own"},
		conflict{len(p.Phases) > 0 && (p.Schedule == nil || p.Messages == 0), "phases", "come to no messages"},
		conflict{p.Messages > maxMessages, "phases", "come to over " + strconv.Itoa(maxMessages) + " messages"},
		conflict{p.Schedule != nil && p.Schedule.Span(p.Messages) > model.Horizon/2, "rate", "is so low that the messages would take over 50 years"},
		conflict{p.Schedule == nil && p.Arrivals == app.Poisson, "arrivals", "cannot be poisson without a rate"},
	)
}

func (c *compiler) addVariants(entry *producerEntry, config *app.ProducerConfig) error {
	mix := entry.Mix
	if len(mix) == 0 {
		mix = []mixEntry{{Source: entry.Source, Weight: 1, Form: entry.Form}}
	}
	config.Spread = 1
	for _, m := range mix {
		switch {
		case m.Form.mentions("{key}"):
			config.Spread = config.Keys
		case m.Form.mentions("{shard}") && config.Spread == 1:
			config.Spread = config.Shards
		}
		if config.Spread == 0 || m.Form.mentions("{shard}") && config.Shards == 0 {
			return m.Source.Errorf("{key} needs keys, and {shard} needs shards")
		}
	}
	if len(mix) > maxVariants/config.Spread {
		return entry.Source.Errorf("the entries of a mix, times the values of {key} or {shard}, can be at most %d", maxVariants)
	}
	total := 0
	return each(mix, func(m *mixEntry) error {
		total += m.Weight
		config.Weights = append(config.Weights, total)
		return firstError(within(m.Source, "weight", m.Weight, 1, 100_000), c.addForm(m.Source, &m.Form, config))
	})
}

func (f *messageForm) mentions(placeholder string) bool {
	found := f.RoutingKey != nil && strings.Contains(*f.RoutingKey, placeholder)
	for _, value := range f.Headers {
		text, _ := value.(string)
		found = found || strings.Contains(text, placeholder)
	}
	return found
}

func (c *compiler) addForm(source *document.Node, form *messageForm, config *app.ProducerConfig) error {
	if err := c.checkAddress(source, &form.Address, &config.ClientConfig); err != nil {
		return err
	}
	size := int64(form.Size)
	if config.Batch != nil {
		size *= int64(config.Batch.Size)
	}
	if profile := c.topology.Profile(); size > int64(profile.MaxMessageSize) {
		return source.At("size").Errorf("RabbitMQ %s refuses a message of over %d MiB by default", profile.Name, profile.MaxMessageSize>>20)
	}
	var reaches []history.QueueID
	for _, name := range form.Reaches {
		q, err := c.findQueue(source.At("reaches"), topology.Name{Vhost: config.Vhost, Name: name})
		if err != nil {
			return err
		}
		reaches = append(reaches, q.ID)
	}
	dueAfter := *cmp.Or(form.DueAfter, &form.Delay)
	for i := range config.Spread {
		content := form.Content("")
		if content.Priority, content.Size = form.Priority, int(form.Size); config.RPC != nil {
			content.ReplyTo = config.RPC.ReplyTo
		}
		fillPlaceholders(content, i+1, i%max(1, config.Shards)+1)
		config.Variants = append(config.Variants, app.Variant{Content: content, DueAfter: dueAfter, Route: uint32(len(c.originations))})
		c.originations = append(c.originations, origination{config.Vhost, content, reaches})
		c.cast.Urgencies = append(c.cast.Urgencies, history.Urgency{
			Priority: form.Priority, Awaited: config.RPC != nil, DueAfter: dueAfter, Deadline: form.Deadline,
		})
	}
	return nil
}

func fillPlaceholders(content *amqp.Content, key, shard int) {
	filler := strings.NewReplacer("{key}", strconv.Itoa(key), "{shard}", strconv.Itoa(shard))
	content.RoutingKey, content.Headers = filler.Replace(content.RoutingKey), maps.Clone(content.Headers)
	for name, value := range content.Headers {
		if text, isText := value.(string); isText {
			content.Headers[name] = filler.Replace(text)
		}
	}
}

func (c *compiler) addReplyQueue(source *document.Node, config *app.ProducerConfig) error {
	if config.RPC == nil || config.RPC.ReplyTo == amqp.DirectReplyTo {
		return nil
	}
	q, err := c.findQueue(source.At("rpc", "reply_to"), topology.Name{Vhost: config.Vhost, Name: config.RPC.ReplyTo})
	if err == nil {
		config.RPC.QueueID, config.Declarations = q.ID, append(config.Declarations, c.redeclareQueue(q)...)
	}
	return err
}
