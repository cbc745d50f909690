package api

import "github.com/queueflow/queueflow/shared/job"

type queueList struct {
	Queues []job.QueueStats `json:"queues"`
}

func (a *API) listQueues(c *call, _ *none) (queueList, error) {
	queues, err := a.store.Queues(c, c.tenant)
	return queueList{queues}, err
}

type queueState struct {
	Queue   string `json:"queue"`
	Paused  bool   `json:"paused"`
	Running int64  `json:"running"`
	Pending int64  `json:"pending"`
}

func (a *API) pauseQueue(c *call, _ *none) (queueState, error) { return a.setPaused(c, true) }

func (a *API) resumeQueue(c *call, _ *none) (queueState, error) { return a.setPaused(c, false) }

func (a *API) setPaused(c *call, paused bool) (queueState, error) {
	queue, err := c.queue()
	if err != nil {
		return queueState{}, err
	}
	stats, err := a.store.SetPaused(c, c.tenant, queue, paused)
	return queueState{queue, paused, stats.Running, stats.Pending}, err
}
