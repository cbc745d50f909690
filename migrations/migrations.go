// Package migrations holds the database schema. Each numbered folder is one version: its files
// run in name order, in one transaction.
//
// Binaries that do not know a version refuse it, unless it names the oldest one that they may know:
//
//	UPDATE queueflow.migrations SET compatible_from = 1 WHERE version = 2;
package migrations

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed */*.sql
var files embed.FS

// Scripts returns the SQL of every version. Scripts()[0] makes version 1.
func Scripts() ([]string, error) {
	versions, err := files.ReadDir(".")
	if err != nil {
		return nil, err
	}
	scripts := make([]string, len(versions))
	for i, version := range versions {
		names, err := fs.Glob(files, version.Name()+"/*.sql")
		if err != nil {
			return nil, err
		}
		var script strings.Builder
		for _, name := range names {
			sql, err := files.ReadFile(name)
			if err != nil {
				return nil, err
			}
			script.Write(sql)
		}
		scripts[i] = script.String()
	}
	return scripts, nil
}
