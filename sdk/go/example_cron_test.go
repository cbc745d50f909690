package queueflow_test

import (
	"context"
	"fmt"
	"log"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func ExampleSchedules_Put() {
	ctx, client := context.Background(), newClient()
	defer client.Close()

	digest, err := client.Cron.Put(ctx, queueflow.ScheduleSpec{
		Name:     "weekly-digest",
		Expr:     "0 9 * * mon",
		Timezone: "Asia/Tokyo",
		Job:      queueflow.JobSpec{Task: "digest", Payload: map[string]int{"days": 7}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(digest.NextRunAt.Format("Monday 15:04 MST")) // Monday 00:00 UTC
}
