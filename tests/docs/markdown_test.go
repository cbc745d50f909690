package docs_test

import (
	"fmt"
	"regexp"
	"strings"
)

// block is a fenced block.
type block struct {
	line           int
	language, text string
	above          string // the prose since the block before, trimmed
}

var fence = regexp.MustCompile("^[ \t>]*(```+|~~~+)(.*)")

// split separates a page's prose from its fenced blocks.
func split(page string) (prose string, blocks []block, err error) {
	var open *block
	var opener, above string
	for i, line := range strings.Split(page, "\n") {
		match := fence.FindStringSubmatch(line)
		switch {
		case open == nil && match != nil:
			open = &block{line: i + 1, language: strings.TrimSpace(match[2]), above: strings.TrimSpace(above)}
			opener, above = match[1], ""
		case open == nil:
			prose, above = prose+line+"\n", above+line+"\n"
		case match != nil && strings.TrimSpace(match[1]+match[2]) == opener:
			blocks, open = append(blocks, *open), nil
		default:
			open.text += line + "\n"
		}
	}
	if open != nil {
		err = fmt.Errorf("line %d: the block is never closed", open.line)
	}
	return prose, blocks, err
}

// example is a block to run, and what the page says that it prints.
type example struct {
	block
	shown string
}

var excuse = regexp.MustCompile(`<!-- not run: \S.* -->$`)

// examplesOf accounts for every block of a page: it is run, is the output of
// one that is, or says why not. Blocks in the language elsewhere are passed over.
func examplesOf(page, elsewhere string) ([]example, error) {
	_, blocks, err := split(page)
	if err != nil {
		return nil, err
	}
	var examples []example
	for i := 0; i < len(blocks); i++ {
		e := example{block: blocks[i]}
		runnable := e.language == "sh" || e.language == "sql"
		if runnable && i+1 < len(blocks) && isOutput(blocks[i+1]) {
			i++
			e.shown = blocks[i].text
		}
		switch {
		case excuse.MatchString(e.above), elsewhere != "" && e.language == elsewhere:
		case runnable:
			examples = append(examples, e)
		default:
			return nil, fmt.Errorf("line %d: nothing checks this %q block; make it sh or sql, put it right "+
				"after one as its json or text output, or put <!-- not run: WHY --> above it", e.line, e.language)
		}
	}
	return examples, nil
}

func isOutput(b block) bool { return b.above == "" && (b.language == "json" || b.language == "text") }

var (
	anyID   = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	anyTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z`)
)

// matches compares output with what a page shows, apart from white space, ids
// and times. In the page, ... stands for anything.
func matches(shown, printed string) bool {
	plain := func(s string) string {
		s = anyTime.ReplaceAllString(anyID.ReplaceAllString(s, "<id>"), "<time>")
		return strings.Join(strings.Fields(s), "")
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(plain(shown)), `\.\.\.`, `.*`)
	return regexp.MustCompile("^" + pattern + "$").MatchString(plain(printed))
}
