package queueflow

import (
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// journal is what a handler has said about its job that has yet to be sent.
// Most jobs never have one, so a nil journal reads as empty.
type journal struct {
	mu        sync.Mutex
	notes     *notes
	followUps []jsontext.Value
}

// notes are the progress and logs that travel in a heartbeat.
type notes struct {
	progress jsontext.Value
	logs     []string
}

func (j *journal) editNotes(edit func(*notes)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.notes == nil {
		j.notes = new(notes)
	}
	edit(j.notes)
}

func (j *journal) takeNotes() (taken *notes) {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	taken, j.notes = j.notes, nil
	return taken
}

func (j *journal) addFollowUp(job encodedJob) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.followUps) == maxFollowUps {
		return invalidf("a job may have at most %d follow-ups", maxFollowUps)
	}
	j.followUps = append(j.followUps, jsontext.Value(job))
	return nil
}

func (j *journal) takeFollowUps() (taken []jsontext.Value) {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	taken, j.followUps = j.followUps, nil
	return taken
}
