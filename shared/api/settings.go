package api

import (
	"cmp"

	"github.com/queueflow/queueflow/shared/job"
)

func (a *API) getQueueSettings(c *call, _ *none) (job.QueueSettings, error) {
	queue, err := c.queue()
	if err != nil {
		return job.QueueSettings{}, err
	}
	return a.store.QueueSettings(c, c.Tenant, queue)
}

func (a *API) putQueueSettings(c *call, in *job.QueueSettings) (job.QueueSettings, error) {
	queue, err := c.queue()
	if err = cmp.Or(err, in.Check()); err != nil {
		return job.QueueSettings{}, err
	}
	return *in, a.store.SetQueueSettings(c, c.Tenant, queue, *in)
}

func (c *call) queueAndKey() (queue, key string, err error) {
	queue, err = c.queue()
	key = c.r.PathValue("key")
	return queue, key, cmp.Or(err, job.CheckName("key", key))
}

func (a *API) getKeySettings(c *call, _ *none) (job.KeySettings, error) {
	queue, key, err := c.queueAndKey()
	if err != nil {
		return job.KeySettings{}, err
	}
	return a.store.KeySettings(c, c.Tenant, queue, key)
}

func (a *API) putKeySettings(c *call, in *job.KeySettings) (job.KeySettings, error) {
	queue, key, err := c.queueAndKey()
	if err = cmp.Or(err, in.Check()); err != nil {
		return job.KeySettings{}, err
	}
	return *in, a.store.SetKeySettings(c, c.Tenant, queue, key, in)
}

func (a *API) deleteKeySettings(c *call, _ *none) (none, error) {
	queue, key, err := c.queueAndKey()
	if err != nil {
		return none{}, err
	}
	return none{}, a.store.SetKeySettings(c, c.Tenant, queue, key, nil)
}
