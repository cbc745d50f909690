package postgres

import (
	"fmt"
	"strconv"
)

// RunningURL returns the connection string of the server that another process runs in dir.
func RunningURL(dir string) (string, error) {
	c := cluster{dir: dir}
	postmaster := readPIDFile(c.dataPath())
	port, err := strconv.Atoi(postmaster.port)
	if err != nil || !postmaster.isListening() {
		return "", fmt.Errorf("no private PostgreSQL is running in %s", dir)
	}
	password, err := readLine(c.passwordPath())
	return connectionURL(password, port), err
}
