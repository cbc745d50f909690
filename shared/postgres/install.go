package postgres

import (
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

const oldestMajor = 13

// packagedLocations are where package managers keep server programs off the PATH.
var packagedLocations = []string{
	"/usr/lib/postgresql/*/bin",                          // Debian, Ubuntu
	"/usr/pgsql-*/bin",                                   // Red Hat, Fedora
	"/usr/libexec/postgresql*",                           // Alpine
	"/opt/homebrew/opt/postgresql*/bin",                  // Homebrew on Apple silicon
	"/usr/local/opt/postgresql*/bin",                     // Homebrew on Intel
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",     // Homebrew on Linux
	"/Applications/Postgres.app/Contents/Versions/*/bin", // Postgres.app
}

var majorInVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// installation is a folder of PostgreSQL's server programs.
type installation struct {
	bin     string
	release func() // Called once the programs are no longer running.
}

func (i installation) program(name string) string { return filepath.Join(i.bin, name) }

// findInstallation prefers what is installed to a download. An empty major
// accepts any supported version.
func findInstallation(ctx context.Context, a account, major string) (installation, error) {
	for _, bin := range installedBins() {
		found := runnableMajor(a, bin)
		if found >= oldestMajor && (major == "" || major == strconv.Itoa(found)) {
			return installation{bin: bin, release: func() {}}, nil
		}
	}
	return download(ctx, a, major)
}

// installedBins lists the folder on the PATH first, then each location's newest.
func installedBins() []string {
	var bins []string
	if postgres, err := exec.LookPath("postgres"); err == nil {
		if postgres, err = filepath.EvalSymlinks(postgres); err == nil {
			bins = append(bins, filepath.Dir(postgres))
		}
	}
	for _, pattern := range packagedLocations {
		matches, _ := filepath.Glob(pattern) // Only a malformed pattern fails.
		slices.Reverse(matches)
		bins = append(bins, matches...)
	}
	return bins
}

// runnableMajor is the version of the server in bin, or 0 if the account cannot run one there.
func runnableMajor(a account, bin string) int {
	version, _ := a.command(filepath.Join(bin, "postgres"), "--version").Output()
	match := majorInVersion.FindSubmatch(version)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(string(match[1]))
	return major
}
