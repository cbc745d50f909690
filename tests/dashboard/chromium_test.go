//go:build browser

package dashboard

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	pages "github.com/queueflow/queueflow/shared/dashboard"
	"github.com/queueflow/queueflow/tests/wire"
)

// browser is a headless Chromium with one tab. A script's error, or anything that the content
// security policy had to block, fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
	url string
}

// browse signs in as the printed link does.
func browse(t *testing.T, serverURL, token string) browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	require.NoError(t, err, "these tests need Chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.WindowSize(1360, 900), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, giveUp := context.WithTimeout(context.Background(), 10*wire.Patience)
	t.Cleanup(giveUp)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(quit)

	var mu sync.Mutex
	var faults []string
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, fmt.Sprintf("%+v", e.ExceptionDetails.Exception))
		case *log.EventEntryAdded:
			if e.Entry.Source == "security" {
				faults = append(faults, e.Entry.Text)
			}
		}
	}))
	t.Cleanup(func() {
		closeTab()
		mu.Lock()
		defer mu.Unlock()
		require.Empty(t, faults)
	})

	b := browser{t, ctx, serverURL}
	b.do(chromedp.Navigate(pages.SignInLink(serverURL, token)))
	b.await(`location.pathname + location.hash === "/ui/"`)
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func (b browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.url + path))
}

// eval returns a script's value as a string.
func (b browser) eval(script string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	require.NoError(b.t, err)
	return value
}

// await waits for a condition, across any navigation.
func (b browser) await(condition string) {
	b.t.Helper()
	wire.Eventually(b.t, condition, func() bool {
		holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+condition+`)`))
		return holds
	})
}

func (b browser) see(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))`, selector, text))
}

// press clicks the first link or button that starts with the text, in the open dialog if there is one.
func (b browser) press(text string) {
	b.t.Helper()
	found := fmt.Sprintf(`[...(document.querySelector("dialog[open]") ?? document).querySelectorAll("a, button, summary")]
		.find(e => e.checkVisibility() && e.textContent.trim().startsWith(%q))`, text)
	b.await(found)
	b.do(chromedp.Click(chromedp.JSPath(found)))
}

func (b browser) fill(name, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS("main [name="+name+"]"), text))
}
