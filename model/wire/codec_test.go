package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/version"
)

const (
	testFrameMax   = 4096
	testMaxMessage = 10_000
)

type message struct {
	Frame   amqp.Frame
	Content *amqp.Content
}

func encode(messages ...message) string {
	var out bytes.Buffer
	w := newWriter(&out, testFrameMax)
	for _, m := range messages {
		w.Write(&m.Frame, m.Content)
	}
	_ = w.Flush() // a buffer never fails
	return out.String()
}

func readerOf(data string) *Reader {
	r := newReader(strings.NewReader(data), testFrameMax, testMaxMessage)
	r.channelMax = channelMax
	return r
}

// decode returns the messages up to the first error.
func decode(r *Reader) (messages []message, err error) {
	for {
		frame, content, err := r.Read()
		if err != nil {
			return messages, err
		}
		messages = append(messages, message{frame, content})
	}
}

func wantSame(t *testing.T, want []message, data string) {
	t.Helper()
	got, err := decode(readerOf(data))
	diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.IgnoreFields(amqp.Content{}, "HeaderWeight"))
	if diff != "" || !errors.Is(err, io.EOF) {
		t.Errorf("ended with %v\n%s", err, diff)
	}
}

func wantRefused(t *testing.T, r *Reader, code amqp.Code) {
	t.Helper()
	_, err := decode(r)
	if refusal, _ := errors.AsType[*amqp.Error](err); refusal == nil || refusal.Code != code {
		t.Errorf("got %v, want %v", err, code)
	}
}

func sized(data string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(data)))) + data
}

func framed(kind, channel byte, payload string) string {
	return string([]byte{kind, 0, channel}) + sized(payload) + "\xce"
}

// begun is a publish to the key "k", up to its body.
func begun(channel byte, size uint64, properties string) string {
	return framed(methodFrame, channel, "\x00\x3c\x00\x28\x00\x00\x00\x01k\x00") +
		framed(headerFrame, channel, "\x00\x3c\x00\x00"+string(binary.BigEndian.AppendUint64(nil, size))+properties)
}

func withHeaders(fields string) string { return begun(1, 0, "\x20\x00"+sized(fields)) }

func published(channel uint16, content amqp.Content) message {
	content.RoutingKey, content.Size = "k", len(content.Body)
	return message{amqp.Frame{Method: amqp.BasicPublish, Channel: channel}, &content}
}

func on1(method amqp.Method, flags amqp.Flags, args *amqp.Args) message {
	return message{Frame: amqp.Frame{Method: method, Channel: 1, Flags: flags, Args: args}}
}

func call(fields string) string { return framed(methodFrame, 1, fields) }

// examples are laid out from the specification, so that a mistake cannot cancel out between writing and reading.
var examples = map[string]message{
	framed(methodFrame, 0, "\x00\x0a\x00\x28\x01/\x00\x00"): {Frame: amqp.Frame{Method: amqp.ConnectionOpen, Args: &amqp.Args{Vhost: "/"}}},
	call("\x00\x14\x00\x29"):                                {Frame: amqp.Frame{Method: amqp.OK, Answers: amqp.ChannelClose, Channel: 1}},
	call("\x00\x28\x00\x0a\x00\x00\x01x\x05topic\x0a" + sized("")): on1(amqp.ExchangeDeclare, amqp.Durable|amqp.Internal,
		&amqp.Args{Exchange: "x", Type: "topic", Arguments: amqp.Table{}}),
	call("\x00\x28\x00\x1e\x00\x00\x01d\x01s\x01k\x01" + sized("")): on1(amqp.ExchangeBind, amqp.NoWait,
		&amqp.Args{Destination: "d", Exchange: "s", RoutingKey: "k", Arguments: amqp.Table{}}),
	call("\x00\x32\x00\x0a\x00\x00\x01q\x0c" + sized("\x01at\x01")): on1(amqp.QueueDeclare, amqp.Exclusive|amqp.AutoDelete,
		&amqp.Args{Queue: "q", Arguments: amqp.Table{"a": true}}),
	call("\x00\x32\x00\x32\x00\x00\x01q\x01x\x01k" + sized("")): on1(amqp.QueueUnbind, 0,
		&amqp.Args{Queue: "q", Exchange: "x", RoutingKey: "k", Arguments: amqp.Table{}}),
	call("\x00\x32\x00\x28\x00\x00\x01q\x02"):            on1(amqp.QueueDelete, amqp.IfEmpty, &amqp.Args{Queue: "q"}),
	call("\x00\x3c\x00\x0a\x00\x00\x00\x01\xff\xff\x01"): on1(amqp.BasicQos, amqp.Global, &amqp.Args{PrefetchBytes: 1, Prefetch: 65535}),
	call("\x00\x3c\x00\x14\x00\x00\x01q\x01c\x02" + sized("")): on1(amqp.BasicConsume, amqp.NoAck,
		&amqp.Args{Queue: "q", ConsumerTag: "c", Arguments: amqp.Table{}}),
	call("\x00\x3c\x00\x78\x01\x00\x00\x00\x00\x00\x00\x02\x02"): {Frame: amqp.Frame{Method: amqp.BasicNack, Channel: 1, Tag: 1<<56 + 2, Flags: amqp.Requeue}},

	begun(1, 0, "\x00\x00"):             published(1, amqp.Content{}),
	begun(1, 0, "\x89\x00\x00\x00\x00"): published(1, amqp.Content{Properties: amqp.Properties{Present: amqp.HasContentType | amqp.HasPriority | amqp.HasExpiration}}),
	begun(1, 2, "\xff\xfc\x01a\x01b"+sized("")+"\x02\x09\x01c\x01d\x011\x01e\x00\x00\x00\x00\x00\x00\x00\x07\x01f\x01g\x01h\x01i") + framed(bodyFrame, 1, "hi"): published(1, amqp.Content{
		Headers: amqp.Table{}, Persistent: true, Priority: 9, Expiration: "1", Body: []byte("hi"),
		Properties: amqp.Properties{
			Present: 0xfffc, ContentType: "a", ContentEncoding: "b", DeliveryMode: 2, CorrelationID: "c", ReplyTo: "d",
			MessageID: "e", Timestamp: 7, Type: "f", UserID: "g", AppID: "h", ClusterID: "i",
		},
	}),
}

var values = map[string]any{
	"V": nil, "t\x00": false, "b\xff": int8(-1), "B\xff": uint8(255), "s\xff\xfe": int16(-2), "u\xff\xfe": uint16(65534),
	"I\xff\xff\xff\xfd": int32(-3), "i\x80\x00\x00\x00": uint32(1 << 31), "l\x80\x00\x00\x00\x00\x00\x00\x00": int64(math.MinInt64),
	"f\x3f\xc0\x00\x00": float32(1.5), "d\xc0\x04\x00\x00\x00\x00\x00\x00": -2.5, "D\x02\x00\x00\x01\x3a": amqp.Decimal{Scale: 2, Value: 314},
	"T\x00\x00\x00\x00\x00\x00\x01\x00": amqp.Timestamp(256), "S" + sized("\xff"): "\xff", "x" + sized("\x00"): []byte{0},
	"A" + sized("Vt\x01"): []any{nil, true}, "F" + sized("\x01aV\x01bV"): amqp.Table{"a": nil, "b": nil},
}

func headed(headers amqp.Table) message {
	return published(1, amqp.Content{Headers: headers, Properties: amqp.Properties{Present: amqp.HasHeaders}})
}

func wantBothWays(t *testing.T, data string, m message) {
	t.Helper()
	wantSame(t, []message{m}, data)
	if got := encode(m); got != data {
		t.Errorf("wrote %q, want %q", got, data)
	}
}

func TestMethodsAndPropertiesAreLaidOutAsSpecified(t *testing.T) {
	for data, m := range examples {
		wantBothWays(t, data, m)
	}
}

func TestFieldValuesFollowRabbitMQsErrata(t *testing.T) {
	for data, value := range values {
		wantBothWays(t, withHeaders("\x01v"+data), headed(amqp.Table{"v": value}))
	}
}

func TestTheFirstOfTwoFieldsOfOneNameCounts(t *testing.T) {
	wantSame(t, []message{headed(amqp.Table{"v": nil})}, withHeaders("\x01vV\x01vt\x01"))
}

func TestABodyIsSplitToFitTheFrames(t *testing.T) {
	body := strings.Repeat("b", testFrameMax-frameOverhead)
	data := begun(1, uint64(len(body)+1), "\x00\x00") + framed(bodyFrame, 1, body) + framed(bodyFrame, 1, "!")
	wantBothWays(t, data, published(1, amqp.Content{Body: []byte(body + "!")}))
}

func TestChannelsAndHeartbeatsInterleave(t *testing.T) {
	data := begun(1, 2, "\x00\x00") + framed(bodyFrame, 1, "a") + begun(2, 1, "\x00\x00") + framed(heartbeatFrame, 0, "") +
		framed(bodyFrame, 2, "c") + framed(bodyFrame, 1, "b")
	wantSame(t, []message{published(2, amqp.Content{Body: []byte("c")}), published(1, amqp.Content{Body: []byte("ab")})}, data)
}

// unfinished is messages of the largest size, on a channel each, that lack their last byte.
func unfinished(channels byte) (data string) {
	for channel := byte(1); channel <= channels; channel++ {
		data += begun(channel, testMaxMessage, "\x00\x00") + strings.Repeat(framed(bodyFrame, channel, strings.Repeat("b", 3333)), 3)
	}
	return data
}

func TestSeveralLargestMessagesMayBeUnfinishedButNotAnyNumber(t *testing.T) {
	if _, err := decode(readerOf(unfinished(8))); !errors.Is(err, io.EOF) {
		t.Error(err)
	}
	r := readerOf(unfinished(8))
	r.maxPartial = 7 * testMaxMessage
	wantRefused(t, r, amqp.ResourceError)
}

func TestABodyOverTheLimitIsLeftOut(t *testing.T) {
	want := published(1, amqp.Content{})
	want.Content.Size = testMaxMessage + 1
	wantSame(t, []message{want}, encode(published(1, amqp.Content{Body: make([]byte, testMaxMessage+1)})))
}

func TestTablesNestToALimit(t *testing.T) {
	table := amqp.Table{}
	for range deepest - 1 {
		table = amqp.Table{"": table}
	}
	wantSame(t, []message{headed(table)}, encode(headed(table)))
	wantRefused(t, readerOf(encode(headed(amqp.Table{"": table}))), amqp.FrameError)
}

func TestHeadersWeighAboutWhatTheyTakeInMemory(t *testing.T) {
	data := strings.Repeat(withHeaders("\x01vA"+sized(strings.Repeat("F"+sized("\x00V"), 500))), 20)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	messages, _ := decode(readerOf(data))
	runtime.ReadMemStats(&after)
	if taken, weight := int64(after.TotalAlloc-before.TotalAlloc)/20, messages[0].Content.Weight(); weight < taken/3 || weight > 3*taken {
		t.Errorf("weighs %d bytes and takes %d", weight, taken)
	}
}

func TestAMethodWithAByteTooFewOrTooManyIsRefused(t *testing.T) {
	for data, m := range examples {
		if m.Content != nil {
			continue
		}
		payload, channel := data[frameStart:len(data)-1], byte(m.Frame.Channel)
		wantRefused(t, readerOf(framed(methodFrame, channel, payload+"\x00")), amqp.FrameError)
		for length := range len(payload) {
			wantRefused(t, readerOf(framed(methodFrame, channel, payload[:length])), amqp.FrameError)
		}
	}
}

func TestALongReplyTextIsCutToAShortString(t *testing.T) {
	err := amqp.Errorf(amqp.NotFound, "%s", strings.Repeat("q", 300))
	got := encode(message{Frame: amqp.Frame{Method: amqp.ChannelClose, Channel: 1, Answers: amqp.BasicGet, Args: &amqp.Args{Error: err}}})
	if want := call("\x00\x14\x00\x28\x01\x94\xff" + err.Error()[:255] + "\x00\x3c\x00\x46"); got != want {
		t.Errorf("wrote %q, want %q", got, want)
	}
}

func TestADeliverysOwnHeaderLeavesTheSharedContentAlone(t *testing.T) {
	content := &amqp.Content{Headers: amqp.Table{"a": true}}
	got, _ := decode(readerOf(encode(message{amqp.Frame{Method: amqp.BasicDeliver, Channel: 1, Flags: amqp.Counted, Position: 3}, content})))
	if diff := cmp.Diff(amqp.Table{"a": true, "x-delivery-count": int64(3)}, got[0].Content.Headers); diff != "" || len(content.Headers) != 1 {
		t.Errorf("the content now has %v\n%s", content.Headers, diff)
	}
}

// FuzzCodec wants no panic from any bytes, and whatever is read from them to be the same once written and read again.
func FuzzCodec(f *testing.F) {
	for data := range examples {
		f.Add(data)
	}
	for data := range values {
		f.Add(withHeaders("\x01v" + data))
	}
	for id, method := range byID {
		m := on1(method, 0, nil)
		if id[0] == connectionClass {
			m.Frame.Channel = 0
		}
		if carriesContent(method) {
			m.Content = &amqp.Content{Body: []byte("body")}
		}
		f.Add(encode(m))
	}
	f.Add(framed(methodFrame, 0, "\x00\x0a\x00\x0b"+sized("")+"\x08AMQPLAIN"+sized("\x05LOGINS"+sized("guest")+"\x08PASSWORDS"+sized("guest"))+"\x00") +
		framed(methodFrame, 0, "\x00\x0a\x00\x1f\x00\x01\x00\x02\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data string) {
		session, err := Accept(strings.NewReader(protocolHeader+data), io.Discard, version.V4)
		if err == nil && strings.Count(data, amqp.User) < 2 {
			t.Errorf("logged in with no password, and frames of %d bytes", session.Reader.frameMax)
		}
		messages, _ := decode(readerOf(data))
		messages = slices.DeleteFunc(messages, func(m message) bool { return m.Content != nil && m.Content.Size > testMaxMessage })
		if len(messages) > 0 {
			wantSame(t, messages, encode(messages...))
		}
	})
}
