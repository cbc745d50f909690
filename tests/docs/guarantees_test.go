package docs_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

var (
	namedTest    = regexp.MustCompile("`(Test\\w+)`")
	declaredTest = regexp.MustCompile(`(?m)^func (Test\w+)\(`)
)

func TestEveryGuaranteeNamesTestsThatExist(t *testing.T) {
	t.Parallel()
	declared := map[string]bool{}
	for _, pattern := range []string{"shared/*/*_test.go", "tests/*/*_test.go", "sdk/go/*_test.go"} {
		files, err := fs.Glob(os.DirFS(root), pattern)
		check(t, err)
		for _, file := range files {
			for _, match := range declaredTest.FindAllStringSubmatch(read(t, file), -1) {
				declared[match[1]] = true
			}
		}
	}

	page := read(t, "docs/guarantees.md")
	for _, match := range namedTest.FindAllStringSubmatch(page, -1) {
		if !declared[match[1]] {
			t.Errorf("there is no %s", match[1])
		}
	}
	tables, _, _ := strings.Cut(page, "## The soak")
	for line := range strings.Lines(tables) {
		if strings.HasPrefix(line, "| ") && !strings.HasPrefix(line, "| Guarantee ") && !namedTest.MatchString(line) {
			t.Errorf("no test is named in %s", line)
		}
	}
}
