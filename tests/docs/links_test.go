package docs_test

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestRelativeLinksResolve(t *testing.T) {
	t.Parallel()
	for _, page := range pages(t) {
		for _, target := range brokenLinks(t, page, read(t, page)) {
			t.Errorf("%s: %s leads nowhere", page, target)
		}
	}
}

func TestABrokenLinkIsFound(t *testing.T) {
	t.Parallel()
	got := brokenLinks(t, "docs/api.md", "[a](../Makefile) [b](#errors) [c](gone.md) [d](jobs.md#gone)")
	if want := []string{"gone.md", "jobs.md#gone"}; !slices.Equal(got, want) {
		t.Errorf("broken links: got %q, want %q", got, want)
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	t.Parallel()
	readme := read(t, "README.md")
	for _, page := range pages(t)[1:] {
		if !strings.Contains(readme, "]("+page+")") {
			t.Errorf("the README has no link to %s", page)
		}
	}
}

func brokenLinks(t *testing.T, page, text string) (broken []string) {
	prose, _, err := split(text)
	check(t, err)
	for _, match := range link.FindAllStringSubmatch(prose, -1) {
		name, anchor, _ := strings.Cut(match[1], "#")
		if strings.Contains(name, ":") {
			continue
		}
		file := page
		if name != "" {
			file = path.Join(path.Dir(page), name)
		}
		if _, err := os.Stat(path.Join(root, file)); err != nil || anchor != "" && !slices.Contains(anchors(t, file), anchor) {
			broken = append(broken, match[1])
		}
	}
	return broken
}

func anchors(t *testing.T, page string) (names []string) {
	prose, _, err := split(read(t, page))
	check(t, err)
	for _, match := range heading.FindAllStringSubmatch(prose, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}
