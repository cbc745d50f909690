//go:build browser

package dashboard

import (
	"path"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestBrowserFindsAFailureReplaysItAndWatchesItComplete(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.bury("another matter")
	failed := s.bury("the card has expired", M{"task_name": "charge"})
	b := browse(t, s.url, harness.AcmeToken)
	require.Empty(t, b.eval(`document.cookie`))

	b.do(chromedp.KeyEvent("gj"))
	b.press("failed")
	b.see("#tabs [aria-current]", "failed")
	b.fill("task_name", " charge"+kb.Enter)
	b.await(`location.search === "?status=failed&task_name=charge"`)
	b.press("charge")
	b.see("#why", "the card has expired")
	b.press("Replay")
	b.see("#news", "Replayed as this job.")
	b.see("h1 .badge", "pending")

	b.eval(`window.sameDocument = true`)
	lease := s.Claim(t)
	require.Equal(t, lease.Job.ID, path.Base(b.eval(`location.pathname`)))
	s.Worker.Heartbeat(lease, 600, M{"progress": 40, "logs": []string{"asking the bank"}}).OK(t)
	b.see("#progress", "40%")
	b.see("#attempts", "asking the bank")
	s.Worker.Complete(lease, M{"receipt": "r-1"}).OK(t)
	b.see("h1 .badge", "completed")
	b.see("#result", "r-1")
	require.Equal(t, "true", b.eval(`window.sameDocument`))

	// The driver types a key's character even if the page has taken the key.
	b.do(chromedp.KeyEvent("/" + kb.Backspace + failed + kb.Enter))
	b.see("#why", "It was replayed as")
	b.press("Delete")
	b.press("Go back")
	s.Get(t, failed)
	b.press("Delete")
	b.press("Delete")
	b.see("#news", "The job is deleted.")

	b.press("Sign out")
	b.see("h1", "Sign in")
	b.fill("token", "wrong"+kb.Enter)
	b.see("form .problem", "does not know that token")
}

func TestBrowserFollowsAWorkflowLive(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	flow := s.LaunchWith(t, wire.Given(M{"items": []int{1, 2}}),
		s.Step("each", wire.Over("items")), wire.Gate("approve", wire.After("each")), s.Step("pay", wire.After("approve")))
	b := browse(t, s.url, harness.AcmeToken)
	b.open("/ui/workflows/" + flow.ID)
	colour := `getComputedStyle(document.querySelector("#node-0 circle")).fill`
	b.see("#node-0.queued", "0 of 2")
	before := b.eval(colour)

	items := s.Gather(t, 2)
	s.Report(t, items[0].Report("complete"))
	b.see("#node-0.running", "1 of 2")
	s.Report(t, items[1].Report("complete"))
	b.see("#node-1.waiting", "approve")
	require.NotEqual(t, before, b.eval(colour))

	b.press("Send a signal")
	b.press("Send")
	b.see("#news", "The signal is sent.")
	s.FailStep(t, "pay")
	b.see("#node-2.failed", "pay")
	b.press("Retry")
	b.see("#news", "running again")
	paid := s.CompleteStep(t, "pay", nil)
	b.see("h1 .badge", "completed")
	b.do(chromedp.Click(chromedp.CSS("#node-2 rect")))
	b.see("#facts", paid.ID)
}

func TestBrowserUpdatesAroundTheReader(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	first := s.Enqueue(t)
	b := browse(t, s.url, harness.AcmeToken)

	b.open("/ui/jobs")
	b.press("More filters")
	b.fill("tag", "half typ")
	second := s.Enqueue(t, M{"task_name": "second"})
	b.see("#jobs", "second")
	require.Equal(t, "tag,half typ,8,true",
		b.eval(`(e => [e.name, e.value, e.selectionStart, e.closest("details").open])(document.activeElement)`))

	b.do(chromedp.Focus(chromedp.CSS("#job-" + first + " a")))
	s.Enqueue(t, M{"task_name": "third"})
	s.Tenant.Cancel(second).OK(t)
	b.see("#job-"+second, "cancelled")
	require.Equal(t, "job-"+first+",2", b.eval(`[document.activeElement.closest("tr").id, document.querySelector("tbody").rows.length]`),
		"rows change, but none is added above the focus")

	b.eval(`(document.activeElement.blur(), getSelection().selectAllChildren(document.querySelector("#tabs")))`)
	selected := b.eval(`getSelection()`)
	s.Enqueue(t)
	b.see("#live", "Held")
	require.Equal(t, selected, b.eval(`getSelection()`))
	b.eval(`getSelection().empty()`)
	b.see("#jobs", "third")

	b.open(s.queuePath())
	b.fill("key_concurrency", "2")
	b.eval(`document.querySelector("[name=fifo]").value = "hold"`)
	b.press("Save limits")
	b.see("#limits .problem", "key_concurrency cannot be above 1 with fifo")
	s.Tenant.Pause(s.Name).OK(t)
	b.see("#why", "paused")
	require.Equal(t, "2,1", b.eval(`[document.querySelector("[name=key_concurrency]").value, document.querySelectorAll(".problem").length]`))
}
