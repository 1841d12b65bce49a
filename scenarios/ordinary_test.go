package scenarios

import (
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"
)

func TestValuesInOtherSpellingsMeanTheSame(t *testing.T) {
	for clean, typed := range map[string]string{
		"p.size=2kB":                "p.size=2 KB",
		"p.size=1MiB":               "p.size=1mib",
		"network.bandwidth=1Mbit/s": "network.bandwidth=1 mbit/s",
		"network.bandwidth=50kB/s":  "network.bandwidth=50KB/S",
		"only=[m3-m5]":              "only=[M3 - M5]",
		"c.start=240h":              "c.start=10 Days",
		"failpoints.consumer/after-effect=1*panic":                                      "failpoints.Consumer/After-Effect=1*PANIC",
		"policies=[{name: a, pattern: q, priority: 1000, definition: {max-length: 1}}]": "policies=[{name: a, pattern: q, priority: 1_000, definition: {max-length: 1}}]",
	} {
		if got, want := trialOf(t, typed).Digest, trialOf(t, clean).Digest; got != want {
			t.Errorf("%s gives the digest %s, and %s gives %s", typed, got, clean, want)
		}
	}
	if _, err := loadText(careful, "", "network.bandwidth=50Mb/s"); err == nil || !strings.Contains(err.Error(), "1Gbit/s or 50MB/s") {
		t.Errorf("Mb/s can be bits or bytes, but got %v", err)
	}
}

func TestAnExportAsPeopleSaveAndEditItRunsTheSame(t *testing.T) {
	clean := exportWith(`"vhosts": [{"name": "v", "default_queue_type": "quorum"}],
		"parameters": [{"component": "operator_policy", "vhost": "v", "name": "cap", "value": {"pattern": ".*", "definition": {"max-length": 3}}}],`)
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	typed := strings.NewReplacer(`"quorum"`, `"Quorum"`, "operator_policy", "Operator_Policy", "topic", "TOPIC", `"queue"`, `"Queue"`, "true", `"True"`)
	want := runOnExport(t, clean, Options{Seeds: 2}).Digest
	for _, text := range []string{strings.ReplaceAll(clean, "\n", "\r\n"), utf16, typed.Replace(clean)} {
		if got := runOnExport(t, text, Options{Seeds: 2}).Digest; got != want {
			t.Errorf("digest %s, want %s, of\n%q", got, want, text)
		}
	}
	for _, key := range []string{"Durable", "Parameters"} {
		_, err := loadText(onExport, strings.Replace(clean, strings.ToLower(key), key, 1))
		if err == nil || !strings.Contains(err.Error(), `the key "`+key+`" must be written`) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestAnOverlayReadsItsEntriesAsTheDecoderDoes(t *testing.T) {
	over := func(text string) (*Scenario, error) {
		base := careful + "policies: [{name: a, pattern: q, definition: {max-length: 7}}]"
		files := fstest.MapFS{"b.yaml": {Data: []byte(base)}, "s.yaml": {Data: []byte("base: b.yaml\n" + text)}}
		return load(origin{"s.yaml", "s.yaml", files.Open}, nil)
	}
	s, err := over("consumers: [{name: c, drop: Yes}]\npolicies: [{name: a, operator: True, pattern: q, definition: {message-ttl: 9}}]")
	if err != nil {
		t.Fatal(err)
	}
	if _, settings := s.plan.Broker.Topology.QueueByID(1); len(s.plan.Consumers) != 0 || len(s.written.Get("policies").Items) != 2 || settings.MaxLength != 7 {
		t.Errorf("got %d consumers, %d policies and max-length %d; want 0, 2 and 7", len(s.plan.Consumers), len(s.written.Get("policies").Items), settings.MaxLength)
	}
	if _, err := over("queues: [{name: r}, {name: r, durable: false}]"); err == nil || !strings.Contains(err.Error(), "given twice") {
		t.Errorf("a queue that is given twice: got %v", err)
	}
}
