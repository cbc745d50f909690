package demo

import (
	"fmt"
	"math/rand/v2"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

type fields = map[string]any

func oneOf(choices ...string) string { return choices[rand.N(len(choices))] }

func chance(p float64) bool { return rand.Float64() < p }

func numbered(prefix string) string { return fmt.Sprintf("%s_%d", prefix, 1000+rand.N(9000)) }

// impatient is a job that retries soon enough to be watched.
func impatient(queue, task string, payload fields) queueflow.JobSpec {
	return queueflow.JobSpec{Queue: queue, Task: task, Payload: payload, MaxRetries: new(2), RetryDelay: new(5 * time.Second)}
}

func newEmail() queueflow.JobSpec {
	spec := impatient(emails, oneOf("send_receipt", "send_receipt", "send_welcome", "send_reminder"),
		fields{"to": numbered("customer") + "@example.com", "locale": oneOf("en", "de", "fr", "ja")})
	if spec.Task == "send_reminder" && chance(0.2) {
		spec.RunAt = time.Now().Add(rand.N(10 * time.Minute))
	}
	return spec
}

func newWebhook() queueflow.JobSpec {
	partner := oneOf("warehouse", "warehouse", "crm", "analytics", "ledger")
	spec := impatient(webhooks, "deliver_webhook", fields{
		"url": "https://" + partner + ".example.com/hooks", "event": oneOf("order.paid", "order.shipped", "refund.issued"), "order": numbered("ord"),
	})
	spec.Key, spec.Tags = partner, []string{"partner:" + partner}
	return spec
}

func newCharge() queueflow.JobSpec {
	account := numbered("acct")
	spec := impatient(billing, "charge_card", fields{"account": account, "cents": 500 + 100*rand.N(200), "currency": oneOf("EUR", "USD")})
	spec.Key, spec.IdempotencyKey = account, fmt.Sprint("invoice-", rand.Uint32())
	return spec
}

func newVideo() queueflow.JobSpec {
	return impatient(media, "transcode_video", fields{
		"source": "uploads/" + numbered("clip") + ".mov", "preset": fields{"codec": "h264", "height": 1080, "audio": true},
	})
}

func step(name string) queueflow.StepSpec {
	return queueflow.TaskStep(name, impatient(pipeline, name, fields{}))
}

func newOrder() queueflow.WorkflowSpec {
	shipping := queueflow.WorkflowSpec{Name: "shipping", Steps: []queueflow.StepSpec{
		step("pack"), step("print_label"), step("book_courier").After("pack", "print_label"),
	}}
	return queueflow.WorkflowSpec{
		Name:    "fulfil-order",
		Context: fields{"order": numbered("ord"), "cents": 100 * rand.N(400), "items": []string{"kettle", "mug", "filter", "grinder"}},
		Steps: []queueflow.StepSpec{
			step("validate"),
			step("reserve_stock").After("validate").FanOut(queueflow.FanOut{Path: "items"}),
			step("score_risk").After("validate"),
			queueflow.SignalStep("review", "reviewed", time.Minute).After("validate").When(queueflow.Path("cents").Above(20_000)),
			step("take_payment").After("reserve_stock", "score_risk", "review"),
			queueflow.SubWorkflowStep("ship", shipping, nil).After("take_payment"),
			step("write_invoice").After("take_payment"),
			step("notify").After("ship", "write_invoice").OnFailure(queueflow.Continue),
		},
	}
}

func newReport() queueflow.WorkflowSpec {
	stores := make([]string, 60)
	for i := range stores {
		stores[i] = numbered("store")
	}
	return queueflow.WorkflowSpec{
		Name:    "sales-report",
		Context: fields{"stores": stores},
		Steps: []queueflow.StepSpec{
			step("export_orders"), step("export_refunds"), step("load_targets"),
			step("total_store").After("export_orders", "export_refunds").FanOut(queueflow.FanOut{Path: "stores"}),
			step("render_report").After("total_store", "load_targets"),
			queueflow.SleepStep("embargo", 20*time.Second).After("render_report"),
			step("publish").After("embargo"),
		},
	}
}
