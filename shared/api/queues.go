package api

import "github.com/queueflow/queueflow/shared/job"

type queueList struct {
	Queues []job.QueueStats `json:"queues"`
}

func (a *API) listQueues(c *call, _ *none) (queueList, error) {
	queues, err := a.store.Queues(c, c.Tenant)
	return queueList{queues}, err
}

type queueState struct {
	Queue   string `json:"queue"`
	Paused  bool   `json:"paused"`
	Running int64  `json:"running"`
	Pending int64  `json:"pending"`
}

type pause struct {
	Until *job.Time `json:"until,omitzero" doc:"Default: until it is resumed."`
}

func (*pause) mayBeAbsent() {}

func (a *API) pauseQueue(c *call, in *pause) (queueState, error) {
	return a.changeQueue(c, func(queue string) error { return a.store.Pause(c, c.Tenant, queue, in.Until.Std()) })
}

func (a *API) resumeQueue(c *call, _ *none) (queueState, error) {
	return a.changeQueue(c, func(queue string) error { return a.store.Resume(c, c.Tenant, queue) })
}

func (a *API) changeQueue(c *call, change func(queue string) error) (queueState, error) {
	queue, err := c.queue()
	if err == nil {
		err = change(queue)
	}
	if err != nil {
		return queueState{}, err
	}
	stats, err := a.store.Queue(c, c.Tenant, queue)
	return queueState{queue, stats.Paused, stats.Running, stats.Pending}, err
}
