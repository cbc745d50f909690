package postgres

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const pidFileName = "postmaster.pid"

// pidFile is what a postmaster says about itself in its data directory.
type pidFile struct {
	pid        int
	host, port string
	status     string
}

// readPIDFile returns the zero value for a file that is missing or still being written.
func readPIDFile(dataPath string) pidFile {
	content, _ := os.ReadFile(filepath.Join(dataPath, pidFileName))
	lines := strings.Split(string(content), "\n")
	if len(lines) < 8 {
		return pidFile{}
	}
	pid, _ := strconv.Atoi(lines[0])
	return pidFile{pid: pid, port: lines[3], host: lines[5], status: strings.TrimSpace(lines[7])}
}

func (f pidFile) isListening() bool {
	if f.host != loopback {
		return false
	}
	conn, err := net.DialTimeout("tcp", net.JoinHostPort(f.host, f.port), time.Second)
	if err != nil {
		return false
	}
	conn.Close()
	return true
}

// removeStalePIDFile deletes the file of a server of ours that died. PostgreSQL
// does so itself unless the pid has been reused, which is usual in a restarted
// container. The file of a server started by hand stays, and stops ours.
func removeStalePIDFile(dataPath string) error {
	if f := readPIDFile(dataPath); f.host != loopback || f.isListening() {
		return nil
	}
	return os.Remove(filepath.Join(dataPath, pidFileName))
}
