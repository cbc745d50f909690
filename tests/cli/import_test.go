package cli_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func asPeopleSave(text string) map[string]string {
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	return map[string]string{
		"clean": text, "Notepad": "\uFEFF" + windows, "PowerShell": little, "big-endian": big,
		"blank lines": "\n" + strings.ReplaceAll(text, "\n", "\n  \n"), "no last newline": strings.TrimSpace(text),
	}
}

// numbered returns lines of jobs, and their payloads.
func numbered(count int) (lines, payloads []string) {
	for n := range count {
		payloads = append(payloads, fmt.Sprintf(`{"n":%d}`, n))
		lines = append(lines, `{"task_name":"t","payload":`+payloads[n]+"}\n")
	}
	return lines, payloads
}

func (f *fixture) payloads() (all []string) {
	for _, job := range f.jobs() {
		all = append(all, string(job.Payload))
	}
	return all
}

func (f *fixture) hasExactly(payloads []string) {
	f.t.Helper()
	counts := map[string]int{}
	for _, payload := range payloads {
		counts[payload]++
	}
	for _, payload := range f.payloads() {
		if counts[payload]--; counts[payload] == 0 {
			delete(counts, payload)
		}
	}
	require.Zero(f.t, len(counts), "payloads that are missing or doubled")
}

// through returns a shell whose requests pass a proxy. intercept may answer in the server's place.
func (f *fixture) through(intercept func(w http.ResponseWriter, r *http.Request, body []byte, server http.Handler)) shell {
	target, err := url.Parse(f.server.URL)
	require.NoError(f.t, err)
	server := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		intercept(w, r, body, server)
	}))
	f.t.Cleanup(proxy.Close)
	return f.with("QUEUEFLOW_SERVER_URL="+proxy.URL, "QUEUEFLOW_TOKEN="+f.credentials.Token)
}

func TestAnImportIsTheSameHoweverItsFileIsSaved(t *testing.T) {
	f := setup(t)
	const twin = `{"task_name": "t", "payload": {"name": "Zoë 🚀"}}` + "\n"
	const text = twin + twin + `{"task_name": "u"}` + "\n"
	f.piping(text).prints(`{"jobs": 3, "created": 3, "existed": 0}`, "job", "create", "--file", "-")
	for form, saved := range asPeopleSave(text) {
		status, stdout, stderr := f.run("job", "create", "--file", f.write("jobs.jsonl", saved))
		require.Zero(t, status, form)
		require.JSONEq(t, `{"jobs": 3, "created": 0, "existed": 3}`, stdout, form)
		require.Contains(t, stderr, "pass a new --idempotency-key")
	}
	require.Equal(t, []string{`{"name":"Zoë 🚀"}`, `{"name":"Zoë 🚀"}`, `{}`}, f.payloads())

	f.prints(`{"jobs": 3, "created": 3, "existed": 0}`, "job", "create", "--file", "jobs.jsonl", "--idempotency-key", "again")
	f.prints(`{"jobs": 3, "created": 0, "existed": 3}`, "job", "create", "--file", "jobs.jsonl", "--idempotency-key", "again")
	f.piping(twin).prints(`{"jobs": 1, "created": 1, "existed": 0}`, "job", "create", "--file", "-")
	_, _, stderr := f.run("job", "create", "--file", "-")
	require.Contains(t, stderr, "holds no jobs")
}

func TestFlagsAreTheDefaultsOfEachLine(t *testing.T) {
	f := setup(t)
	payloads := []string{"job", "create", "--file", f.write("payloads", "{\"n\": 1}\n"), "--task", "t", "--run-at", "1h"}
	f.ok(payloads...)
	f.prints(`{"jobs": 1, "created": 0, "existed": 1}`, payloads...)
	f.ok(append(payloads, "--queue", "other")...)
	f.piping(`{"task_name": "u", "config": {"priority": 9}, "tags": ["x"], "run_at": "2099-01-01 00:00:00z"}`).
		ok("job", "create", "--file", "-", "--queue", "q", "--priority", "1", "--max-retries", "0")

	var got []string
	for _, job := range f.jobs() {
		got = append(got, fmt.Sprintln(job.Task, job.Queue, job.Payload, job.Config.Priority, job.Config.MaxRetries, job.Extras().Tags, job.ScheduledAt.After(job.CreatedAt)))
	}
	require.Equal(t, []string{"t default {\"n\":1} 0 3 [] true\n", "t other {\"n\":1} 0 3 [] true\n", "u q {} 9 0 [x] true\n"}, got)
}

func TestBadLinesAreAllNamedAndNothingIsCreatedUntilTheyAreFixed(t *testing.T) {
	f := setup(t)
	lines, payloads := numbered(2100)
	good := strings.Join(lines, "")
	stderr := f.fails(2, "No jobs were created", "job", "create", "--file", f.write("jobs", good+"\n"+
		`{"task_name": "t", "runat": 1}`+"\n"+`{"task_name": "t",}`+"\n"+"[]\n"+`{"n": 1}`+"\n"+"{\"task_name\": \"caf\xe9\"}\n"+
		`{"task_name": "t", "config": {"max_retries": -1}}`+"\n"+strings.Repeat("x", 3<<20)))
	for i, complaint := range []string{"did you mean run_at", "not valid JSON", "JSON Lines", "add --task", "UTF-8", "max_retries", "2 MiB"} {
		require.Regexp(t, fmt.Sprintf("jobs, line %d: .*%s", 2102+i, complaint), stderr)
	}
	require.Empty(t, f.jobs())

	f.prints(`{"jobs": 2100, "created": 2100, "existed": 0}`, "job", "create", "--file", f.write("jobs", good))
	f.hasExactly(payloads)
}

func TestARerunAfterAnOutageCreatesOnlyWhatIsMissing(t *testing.T) {
	f := setup(t)
	lines, payloads := numbered(3500)
	create := []string{"job", "create", "--file", f.write("jobs", strings.Join(lines, ""))}
	var requests atomic.Int32
	failing := f.through(func(w http.ResponseWriter, r *http.Request, _ []byte, server http.Handler) {
		switch n := requests.Add(1); n {
		case 1:
			server.ServeHTTP(w, r)
			return
		case 2: // the batch is committed, and its reply lost
			server.ServeHTTP(httptest.NewRecorder(), r)
		}
		w.WriteHeader(http.StatusBadGateway)
	})
	failing.fails(6, "Run the same command again", create...)

	// The rerun has to cut its batches smaller, as behind a proxy with a limit on bodies.
	narrow := f.through(func(w http.ResponseWriter, r *http.Request, body []byte, server http.Handler) {
		if len(body) > 15_000 {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		server.ServeHTTP(w, r)
	})
	result := read[struct{ Created, Existed int }](narrow, create...)
	require.Equal(t, 3500, result.Created+result.Existed)
	require.GreaterOrEqual(t, result.Existed, 1000)
	f.prints(`{"jobs": 3500, "created": 0, "existed": 3500}`, create...)
	f.hasExactly(payloads)
}

func TestAnInterruptedImportSaysHowToGoOn(t *testing.T) {
	f := setup(t)
	arrived := make(chan struct{})
	stalled := f.through(func(_ http.ResponseWriter, r *http.Request, _ []byte, _ http.Handler) {
		close(arrived)
		<-r.Context().Done()
	})
	process := stalled.spawn("job", "create", "--file", f.write("jobs", `{"task_name": "t"}`))
	select {
	case <-arrived:
	case <-f.ctx.Done():
		t.Fatal("no batch was sent")
	}
	require.EqualError(t, process.Terminate(), "exit status 130")
	require.Contains(t, process.Logs(), "interrupted\nAt least 0 of the 1 jobs exist. Run the same command again")
}

func TestAnImportResumesAfterALineThatOnlyTheServerRefusedIsEdited(t *testing.T) {
	f := setup(t)
	lines, payloads := numbered(2500)
	fixed := strings.Join(lines, "")
	lines[1200] = `{"task_name":"poison"}` + "\n"
	picky := f.through(func(w http.ResponseWriter, r *http.Request, body []byte, server http.Handler) {
		if bytes.Contains(body, []byte("poison")) {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		server.ServeHTTP(w, r)
	})
	stderr := picky.piping(strings.Join(lines, "")).fails(2, "line 1201", "job", "create", "--file", "-")
	resume := []string{"job", "create", "--file", "-", "--resume", regexp.MustCompile(`--resume (\S+)`).FindStringSubmatch(stderr)[1]}

	picky.piping(strings.Join(lines[1:], "")).fails(2, "neither add nor remove", resume...)
	picky.piping(fixed).ok(resume...)
	f.hasExactly(payloads)
}

func TestJobsWithKeysAreCreatedInTheOrderOfTheFile(t *testing.T) {
	f := setup(t)
	_, payloads := numbered(2100)
	for i := range 3 { // and these take more than one request
		payloads[i] = fmt.Sprintf(`{"n":%d,"pad":%q}`, i, strings.Repeat("x", 900<<10))
	}
	f.piping(strings.Join(payloads, "\n")).ok("job", "create", "--file", "-", "--task", "t", "--key", "fifo")
	require.True(t, strings.Join(payloads, "") == strings.Join(f.payloads(), ""), "the order differs")
}
