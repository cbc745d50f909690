package docs_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/queueflow/queueflow/tests/harness"
)

type setting struct{ variable, fallback string }

var (
	// A flag, its default or placeholder, and the first variable named after it.
	settingInHelp = regexp.MustCompile(`(?ms)^ +(--[a-z-]+)=?(\S*).*?\(\$(\w+)`)
	// A default that is not in backquotes, such as "none", stands for no value.
	settingInTable = regexp.MustCompile("(?m)^\\| `(--[a-z-]+)` \\| `(\\w+)` \\| (?:`([^`]+)`)?")
	placeholder    = regexp.MustCompile(`^[A-Z].*`)
)

func TestTheSettingsTableAgreesWithHelp(t *testing.T) {
	t.Parallel()
	help, err := harness.BareCommand(harness.Binary(t), "--help").Output()
	check(t, err)

	documented := map[string]setting{}
	for _, row := range settingInTable.FindAllStringSubmatch(read(t, "docs/operations.md"), -1) {
		documented[row[1]] = setting{variable: row[2], fallback: row[3]}
	}
	flags := settingInHelp.FindAllStringSubmatch(string(help), -1)
	if len(flags) == 0 {
		t.Fatalf("no flags in the help:\n%s", help)
	}
	for _, flag := range flags {
		want := setting{variable: flag[3], fallback: strings.Trim(placeholder.ReplaceAllString(flag[2], ""), `"`)}
		if got := documented[flag[1]]; got != want {
			t.Errorf("%s: the table has %+v, and --help has %+v", flag[1], got, want)
		}
		delete(documented, flag[1])
	}
	for flag := range documented {
		t.Errorf("%s is in the table but not in --help", flag)
	}
}
