package postgres

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

const (
	downloadedMajor = "17"

	// rootCache replaces root's own cache folder, which a borrowed user cannot enter.
	rootCache = "/var/cache/queueflow"
)

var downloadable = map[string]embedded.PostgresVersion{
	"15": embedded.V15,
	"16": embedded.V16,
	"17": embedded.V17,
	"18": embedded.V18,
}

// download fetches a checksummed build into the user's cache, unless it is there already.
func download(ctx context.Context, a account, major string) (installation, error) {
	version, ok := downloadable[cmp.Or(major, downloadedMajor)]
	if !ok {
		return installation{}, fmt.Errorf("the data folder needs PostgreSQL %s, which is not installed", major)
	}
	slog.InfoContext(ctx, "no suitable PostgreSQL is installed; using a downloaded one", "version", version)

	var provider embedded.DownloadProvider
	if a.borrowed != nil {
		provider.CacheDir = rootCache
	}
	got, err := provider.Acquire(ctx, embedded.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	if err != nil {
		return installation{}, fmt.Errorf("downloading PostgreSQL %s (install it, or set DATABASE_URL): %w", version, err)
	}
	install := installation{bin: filepath.Join(got.Dir, "bin"), release: func() { _ = got.Release() }}
	if a.borrowed != nil {
		if err := makeReadable(rootCache); err != nil {
			install.release()
			return installation{}, err
		}
	}
	return install, nil
}

// makeReadable lets everyone read and run whatever the owner can under root.
func makeReadable(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		readAndRun := info.Mode() & 0o500
		return os.Chmod(path, info.Mode()|readAndRun>>3|readAndRun>>6)
	})
}
