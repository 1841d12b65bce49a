package sim_test

import (
	"testing"
	"time"

	"github.com/warren/warren/sim"
)

const syncTime = 10 * time.Millisecond

// diary is a journal of letters.
type diary struct {
	*sim.Journal[rune]
	pair      *pair
	disk      *sim.Disk
	safe      string
	flushedAt []sim.Time
}

func newDiary() *diary {
	d := &diary{pair: newPair(1)}
	d.disk = sim.NewDisk(d.pair.server.process, sim.DiskSpeed{Write: 20 * time.Microsecond, Sync: syncTime})
	d.Journal = sim.NewJournal(d.disk,
		func(letter *rune) { d.safe += string(*letter) },
		func() { d.flushedAt = append(d.flushedAt, d.pair.Now()) })
	return d
}

// play appends each letter of a script, and does what each sign says.
func (d *diary) play(script string) {
	for _, sign := range script {
		switch sign {
		case '>':
			d.Flush(false)
		case '!':
			d.Flush(true)
		case '.':
			d.pair.wait(time.Second)
		case '_':
			d.pair.wait(20 * time.Second)
		case '#':
			d.Crash()
		case '$':
			d.SyncNow()
		default:
			*d.Append() = sign
		}
	}
}

func TestACrashLosesWhatIsBufferedAndAPowerLossWhatIsNotSynced(t *testing.T) {
	for _, c := range []struct{ name, script, afterCrash, afterPowerLoss string }{
		{"buffered", "ab__", "", ""},
		{"being written", "ab>", "", ""},
		{"written", "ab>.c", "ab", ""},
		{"being synced", "a>.b!", "a", ""},
		{"synced, with all before it", "a>.b!.", "ab", "ab"},
		{"appended during a sync", "a!b.", "a", "a"},
		{"some of each", "a!.b>.c", "ab", "a"},
		{"not yet written back", "a>_", "a", ""},
		{"written back after half a minute", "a>__b", "a", "a"},
		{"written after a write-back", "a>__b>.", "ab", "a"},
		{"written back with an older write", "a>_b>_", "ab", "ab"},
		{"written back while the process is dead", "a>.b#__", "a", "a"},
		{"synced after a restart", "a>.b#c!.", "ac", "ac"},
		{"a flush does not outlive a crash", "a!#.", "", ""},
		{"a clean shutdown", "a>.b!c$", "abc", "abc"},
	} {
		crashed := newDiary()
		crashed.play(c.script)
		var unsynced string
		for letter := range crashed.Crash().All() {
			unsynced += string(*letter)
		}
		if got := crashed.safe + unsynced; got != c.afterCrash {
			t.Errorf("%s: a crash leaves %q, want %q", c.name, got, c.afterCrash)
		}

		unplugged := newDiary()
		unplugged.play(c.script)
		unplugged.LosePower()
		if unplugged.play("z!."); unplugged.safe != c.afterPowerLoss+"z" {
			t.Errorf("%s: a power loss and one more sync leave %q, want %q", c.name, unplugged.safe, c.afterPowerLoss+"z")
		}
	}
}

func TestAFlushTakesTheTimeOfItsSyncAndOfAnySlowdown(t *testing.T) {
	const write = time.Millisecond / 10 // at most
	for _, c := range []struct {
		script              string
		slowdown, low, high sim.Time
	}{
		{"a>b", 0, 1, write},
		{"a!b", 0, syncTime / 2, syncTime*3/2 + write},
		{"a>b", time.Second, time.Second, time.Second + write},
	} {
		d := newDiary()
		d.disk.AddSlowdown(c.slowdown)
		if d.play(c.script); !d.Flushing() || d.Buffered() != 1 {
			t.Errorf("%s: flushing is %v with %d buffered", c.script, d.Flushing(), d.Buffered())
		}
		if d.play("_"); d.Flushing() || len(d.flushedAt) != 1 {
			t.Fatalf("%s: flushed at %v", c.script, d.flushedAt)
		}
		expectBetween(t, c.script, d.flushedAt[0], c.low, c.high)
	}
}
