package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	mathrand "math/rand/v2"
	"strings"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

const bytesPerBatch = 1_000_000

// noise is text that PostgreSQL cannot compress, like an encoded image.
func noise(size int) string {
	raw := make([]byte, size)
	_, _ = rand.Read(raw) // never fails
	return base64.StdEncoding.EncodeToString(raw)[:size]
}

// prose is text that compresses as a document does: a few words are common, and most are rare.
func prose(size int) string {
	const words, longestWord = 5000, 9
	letters := strings.ToLower(noise(words + longestWord))
	choice := mathrand.NewZipf(mathrand.New(mathrand.NewPCG(1, 1)), 1.3, 1, words)
	var text strings.Builder
	for text.Len() < size {
		word := choice.Uint64()
		text.WriteString(letters[word:][:longestWord-word%6] + " ")
	}
	return text.String()[:size]
}

// payloads times large jobs into the store and then out of it. Its value is for both together.
func payloads(size int, write func(size int) string) func(*trial, context.Context) (measurement, error) {
	return func(t *trial, ctx context.Context) (m measurement, err error) {
		text := write(size + t.jobs)
		t.judge = func(p payload) error {
			if p.Body != text[p.N:][:size] {
				return queueflow.Permanent(errors.New("the payload has changed"))
			}
			return nil
		}
		in, err := t.rate(func() error {
			return loadBy(ctx, t.client, bytesPerBatch/size, t.jobs, func(n int) queueflow.JobSpec {
				return queueflow.JobSpec{Task: task, Payload: payload{N: n, Body: text[n:][:size]}}
			})
		})
		if err != nil {
			return m, err
		}
		allEnded := func(stats queueflow.Stats) bool { return stats.JobsCompleted+stats.JobsFailed >= t.jobs }
		if m, err = t.workOff(ctx, t.jobs, loaded, allEnded); err != nil {
			return m, err
		}
		megabytes := float64(size) / 1e6
		m.EnqueueMBs, m.DrainMBs = hundredths(in.Value*megabytes), hundredths(m.Value*megabytes)
		m.Value, m.Unit, m.Seconds = hundredths(megabytes/(1/in.Value+1/m.Value)), "MB/s", hundredths(in.Seconds+m.Seconds)
		return m, t.verify(ctx, census{queueflow.StatusCompleted: t.jobs})
	}
}
