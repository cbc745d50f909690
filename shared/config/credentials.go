package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// CredentialsFile is where in its data folder a local server keeps the credentials that it made.
const CredentialsFile = "credentials.env"

// Credentials are what a client needs. Their file is a script that exports them.
type Credentials struct{ URL, Token, WorkerToken string }

type variable struct {
	name  string
	value *string
}

func (c *Credentials) variables() []variable {
	return []variable{{"QUEUEFLOW_SERVER_URL", &c.URL}, {"QUEUEFLOW_TOKEN", &c.Token}, {"QUEUEFLOW_WORKER_TOKEN", &c.WorkerToken}}
}

// ReadCredentials reads a file made by Write.
func ReadCredentials(path string) (c Credentials, err error) {
	script, err := os.ReadFile(path)
	for _, word := range strings.Fields(string(script)) {
		name, value, _ := strings.Cut(word, "=")
		for _, v := range c.variables() {
			if v.name == name {
				*v.value = strings.Trim(value, `'"`)
			}
		}
	}
	return c, err
}

// Write replaces the file in one step with one that only its owner can read.
func (c Credentials) Write(path string) error {
	var script []byte
	for _, v := range c.variables() {
		if *v.value != "" {
			script = fmt.Appendf(script, "export %s='%s'\n", v.name, *v.value)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", script, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
