//go:build sdks

package typescript

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

const (
	pushSecret = "whsec_dHlwZXNjcmlwdC1zZGstdGVzdHMtcHVzaC1zZWNyZXQ="
	patience   = 5 * time.Minute
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// TestSDK runs each file of the SDK's own tests.
func TestSDK(t *testing.T) {
	t.Parallel()
	sdk := build(t)
	files, err := filepath.Glob(filepath.Join(sdk, "test", "*.test.mjs"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found no tests: %v", err)
	}

	endpoint, pushed := catchPush(t)
	server := harness.Start(t, testdb.New(t), "--demo", "--push=pushed="+endpoint, "--push-secret="+pushSecret)
	client, err := queueflow.New(queueflow.Options{URL: server.URL, Token: harness.AcmeToken})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	job := queueflow.JobSpec{Task: "t", Queue: "pushed", Payload: map[string]string{"text": "é😀"}}
	if _, err := client.Jobs.Enqueue(t.Context(), job); err != nil {
		t.Fatal(err)
	}

	sh := shell{dir: sdk, variables: credentials(server)}
	select {
	case request := <-pushed:
		sh.variables = append(sh.variables, "PUSHED_REQUEST="+request)
	case <-time.After(patience):
		t.Fatal("the job was never pushed")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			sh.run(t, "node", "--test-reporter=spec", file)
		})
	}
}

// catchPush returns an endpoint's URL, and the first request that it gets as JSON.
func catchPush(t *testing.T) (string, <-chan string) {
	caught := make(chan string, 1)
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		headers := map[string]string{}
		for name := range r.Header {
			headers[name] = r.Header.Get(name)
		}
		request, _ := json.Marshal(map[string]any{"secret": pushSecret, "body": string(body), "headers": headers})
		select {
		case caught <- string(request):
		default:
		}
	}))
	t.Cleanup(endpoint.Close)
	return endpoint.URL, caught
}
