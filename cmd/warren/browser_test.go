//go:build browser

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "a folder to save the page in, at each width")

// pageFacts is what the script below finds, once it has unfolded the scenarios whose names have some text in them.
type pageFacts struct {
	Verdicts        []string
	Text            string
	Foreign         int // elements that the report never writes, and requests
	Overflow        int
	Images, Undrawn int
	Spilled         []string
	Lanes, Arrows   int
}

const findFacts = `(async () => {
	const all = selector => [...document.querySelectorAll(selector)];
	all('.scenario').forEach(s => s.open ||= s.querySelector('b').textContent.includes(%q));
	const images = all('.scenario[open] img');
	images.forEach(i => i.loading = 'eager');
	const drawn = await Promise.allSettled(images.map(i => i.decode()));
	const spills = text => text.getBBox().x + text.getBBox().width > text.parentNode.querySelector('rect').width.baseVal.value;
	return {
		Verdicts: all('.scenario').map(s => s.classList[1]), Text: document.body.innerText,
		Foreign: all('script, img:not([src^="data:"]), a, link').length + performance.getEntriesByType('resource').length,
		Overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
		Images: images.length, Undrawn: drawn.filter(d => d.status != 'fulfilled').length,
		Spilled: all('.scenario[open] .topology g:not(.link) text').filter(spills).map(t => t.textContent),
		Lanes: all('.scenario[open] .who').length, Arrows: all('.scenario[open] .step:is(.left, .right)').length,
	};
})()`

func openBrowser(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopClock := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopClock()
	})
	return ctx
}

func TestThePageInABrowser(t *testing.T) {
	out := t.TempDir()
	output, _ := exec.Command("warren", "run", "--library", "testdata/odd-names.yaml", "--html", "--out", out).CombinedOutput() // one is meant to fail
	if !strings.Contains(string(output), "Report:") {
		t.Fatalf("%s", output)
	}
	ctx := openBrowser(t)
	for name, width := range map[string]int64{"laptop": 1280, "phone": 375} {
		if err := chromedp.Do(ctx, chromedp.EmulateViewport(width, 800), chromedp.Navigate("file://"+filepath.Join(out, "report.html"))); err != nil {
			t.Fatalf("%v; is chromium installed?", err)
		}
		facts, err := chromedp.Run(ctx, chromedp.Evaluate[pageFacts](fmt.Sprintf(findFacts, "o"), chromedp.EvalAwaitPromise))
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{"<script>alert(1)</script>|../x", "<img src=x onerror=alert(1)>", "订单队列", "=cmd()", "--set", "warren replay", "Situations reached"} {
			if !strings.Contains(facts.Text, text) {
				t.Errorf("%s: the page does not show %s", name, text)
			}
		}
		if len(facts.Verdicts) < 190 || facts.Verdicts[0] != "bad" {
			t.Errorf("%s: the failure does not come first, of all the scenarios: %v", name, facts.Verdicts)
		}
		if facts.Text, facts.Verdicts = "", nil; facts.Foreign+facts.Overflow+facts.Undrawn+len(facts.Spilled) > 0 ||
			facts.Images < 300 || facts.Lanes == 0 || facts.Arrows == 0 {
			t.Errorf("%s: %+v", name, facts)
		}
		if *screenshots != "" {
			saveScreenshot(ctx, t, width, filepath.Join(*screenshots, name+".png"))
		}
	}
}

func saveScreenshot(ctx context.Context, t *testing.T, width int64, path string) {
	err := chromedp.Do(ctx, chromedp.EmulateViewport(width, 4000), chromedp.Sleep(time.Second))
	image, unseen := chromedp.Run(ctx, chromedp.CaptureScreenshot())
	if err = errors.Join(err, unseen, os.WriteFile(path, image, 0o600)); err != nil {
		t.Error(err)
	}
}
