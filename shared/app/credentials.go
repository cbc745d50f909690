package app

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/queueflow/queueflow/shared/config"
	"github.com/queueflow/queueflow/shared/dashboard"
)

const generatedTenant = "default"

// generated are the credentials that a local server made for itself. One that was given is empty.
type generated struct {
	path               string
	token, workerToken string
}

// supplyCredentials fills in the credentials that the settings lack, reusing those of the last run.
func supplyCredentials(s *config.Settings) (*generated, error) {
	needsKey, needsWorker := len(s.APIKeys) == 0 && len(s.JWTSecrets) == 0, len(s.WorkerTokens) == 0
	if !s.ServesAPI() || !needsKey && !needsWorker {
		return nil, nil
	}
	if !s.OnLoopback() {
		return nil, fmt.Errorf("--host %s can be reached from other machines, so it needs credentials: "+
			"--worker-token, and --api-keys or --jwt-secret", s.Host)
	}
	g := &generated{path: filepath.Join(s.DataDir, config.CredentialsFile)}
	kept, err := config.ReadCredentials(g.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if needsKey {
		g.token = cmp.Or(kept.Token, "qf_"+rand.Text())
		s.APIKeys = []string{g.token + ":" + generatedTenant}
	}
	// A shell that has read the file passes its worker token back to us.
	if needsWorker || slices.Equal(s.WorkerTokens, []string{kept.WorkerToken}) {
		g.workerToken = cmp.Or(kept.WorkerToken, "qfw_"+rand.Text())
		s.WorkerTokens = []string{g.workerToken}
	}
	return g, nil
}

func (g *generated) save(url string) error {
	if g == nil {
		return nil
	}
	return config.Credentials{URL: url, Token: g.token, WorkerToken: g.workerToken}.Write(g.path)
}

// printBanner says how to use the server. Only a terminal is shown a secret.
func printBanner(out *os.File, url string, g *generated) error {
	var text strings.Builder
	fmt.Fprintf(&text, "\nQueueFlow is running at %s (API reference: %[1]s/docs)\n\n", url)
	token, load, pages := "$QUEUEFLOW_TOKEN", "", url+"/ui/"
	if g != nil {
		path, err := filepath.Abs(g.path)
		if err != nil {
			return err
		}
		load = ". " + shellQuote(path)
		fmt.Fprintf(&text, "Load its credentials into a shell:\n  %s\n\n", load)
		if load += " && "; g.token != "" && isTerminal(out) {
			token, load, pages = g.token, "", dashboard.SignInLink(url, g.token)
		}
	}
	fmt.Fprintf(&text, "Open the dashboard:\n  %s\n\n", pages)
	fmt.Fprintf(&text, "Create a job:\n  %scurl %s/api/v1/jobs -H \"Authorization: Bearer %s\" -d '%s'\n\n",
		load, url, token, `{"task_name": "echo", "payload": {"hello": "world"}}`)
	_, err := out.WriteString(text.String())
	return err
}

func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
