package amqp

// ContentID indexes a Contents.
type ContentID uint32

// Contents holds the contents of one run's messages. The zero value is empty.
type Contents struct {
	all   []*Content
	free  []ContentID
	bytes int64
}

// contentOverhead is about what a content and its copy in a queue take in memory, apart from body and headers.
const contentOverhead = 512

// Weight is about how much memory a content takes.
func (c *Content) Weight() int64 { return contentOverhead + int64(len(c.Body)+c.HeaderWeight) }

// Add stores a content.
func (c *Contents) Add(content *Content) ContentID {
	c.bytes += content.Weight()
	if last := len(c.free) - 1; last >= 0 {
		id := c.free[last]
		c.all[id-1], c.free = content, c.free[:last]
		return id
	}
	c.all = append(c.all, content)
	return ContentID(len(c.all))
}

// Get returns a stored content.
func (c *Contents) Get(id ContentID) *Content { return c.all[id-1] }

// Bytes returns the weight of all that is stored.
func (c *Contents) Bytes() int64 { return c.bytes }

// Sweep frees every content that list does not name, and lets its ID be used again.
func (c *Contents) Sweep(list func(keep func(ContentID))) {
	kept := make([]bool, len(c.all)+1)
	list(func(id ContentID) { kept[id] = true })
	for i, content := range c.all {
		if content != nil && !kept[i+1] {
			c.bytes -= content.Weight()
			c.all[i], c.free = nil, append(c.free, ContentID(i+1))
		}
	}
}
