package demo

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// handleShopTasks registers the showcase's handlers. They only pretend: none reaches outside the process.
func handleShopTasks(worker *queueflow.Worker) {
	queueflow.Handle(worker, "deliver_webhook", deliverWebhook)
	queueflow.Handle(worker, "charge_card", chargeCard)
	queueflow.Handle(worker, "take_payment", chargeCard)
	queueflow.Handle(worker, "transcode_video", transcodeVideo)
	queueflow.HandleOthers(worker, doChore)
}

func deliverWebhook(ctx context.Context, j *queueflow.Job, hook fields) (fields, error) {
	queueflow.Logf(ctx, "POST %v", hook["url"])
	switch err := linger(ctx, 700*time.Millisecond); {
	case err != nil:
		return nil, err
	case j.Extras().Key == "ledger" && chance(0.45):
		queueflow.Logf(ctx, "the reply had no Retry-After header")
		return nil, errors.New("ledger.example.com answered 503 Service Unavailable")
	case chance(0.08):
		return nil, errors.New("read tcp: connection reset by peer")
	}
	return fields{"status": 204}, nil
}

func chargeCard(ctx context.Context, j *queueflow.Job, _ fields) (fields, error) {
	queueflow.Logf(ctx, "asking the bank to authorize")
	switch err := linger(ctx, time.Second); {
	case err != nil:
		return nil, err
	case chance(0.03), j.Task == "take_payment" && chance(0.15):
		return nil, queueflow.Permanent(errors.New("card declined: " + oneOf("insufficient funds", "insufficient funds", "expired")))
	}
	return fields{"charge": numbered("ch"), "captured": true}, nil
}

func transcodeVideo(ctx context.Context, _ *queueflow.Job, video fields) (fields, error) {
	segments := 10 + rand.N(14)
	queueflow.Logf(ctx, "cut %v into %d segments", video["source"], segments)
	for done := 1; done <= segments; done++ {
		if err := linger(ctx, time.Second); err != nil {
			return nil, err
		}
		if chance(0.003) {
			return nil, queueflow.Permanent(errors.New("invalid data found in the video stream"))
		}
		queueflow.Logf(ctx, "encoded segment %d at %d frames a second", done, 180+rand.N(90))
		if err := queueflow.Progress(ctx, fields{"done": done, "total": segments}); err != nil {
			return nil, err
		}
	}
	return fields{"output": "videos/" + numbered("clip") + ".mp4", "segments": segments}, nil
}

func doChore(ctx context.Context, j *queueflow.Job, _ fields) (fields, error) {
	if j.Queue != emails {
		return fields{"rows": rand.N(5000)}, linger(ctx, 3*time.Second)
	}
	if chance(0.002) {
		return nil, queueflow.Permanent(errors.New("550 5.1.1 mailbox does not exist"))
	}
	return fields{"message_id": numbered("msg")}, linger(ctx, 400*time.Millisecond)
}
