package input

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/queueflow/queueflow/tests/wire"
)

// texts suit a path, a query, a form, a header or, once quoted, JSON.
var texts = []string{
	"", " ", " a ", "\x00", "a\x00b", "\xff", "\xed\xa0\x80", "\ufffd", "\uffff", "\U0010ffff", "\u2028", "\u202e", "\u0085", "İẞǅ", "日本語", "😀",
	"a\nb", "\x1b[2J", `"`, `\`, `\u0000`, "'; --", "%", "%00", "%s%!", "$1", "@tenant", "_", "{a,b}", "NULL", "null", "<b>", "{{.}}",
	".", "..", "/", "a/../b", "a?b#c", "a.0.b", "-1", "0", "_context", "_parent", "queueflow", "cron:", "workflow notes",
	strings.Repeat("q", 128), strings.Repeat("é", 127), strings.Repeat(`"`, 255), strings.Repeat("x", 9000),
	"00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff", "urn:uuid:ffffffff-ffff-ffff-ffff-ffffffffffff",
}

var numbers = []string{
	"0", "-0", "1", "-1", "1000", "86400", "2592000", "2147483647", "-2147483648", "2147483648", "9223372036854775807",
	"-9223372036854775808", "18446744073709551616", "0.001", "0.9999999999999999", "5e-324", "1e-7", "1e3", "1.7976931348623157e308", "1e999",
}

var times = []string{
	"0000-01-01T00:00:00Z", "0000-12-31T23:59:59-23:59", "0001-01-01T00:00:00Z", "0001-01-01T00:00:00.000000001Z", "0001-01-01T00:00:00+23:59",
	"1582-10-10T00:00:00Z", "1969-12-31T23:59:59.9999999Z", "2016-12-31T23:59:60Z", "2030-02-30T00:00:00Z", "2030-01-01T00:00:00+24:00",
	"2030-01-01T00:00:00-99:99", "2262-04-12T00:00:00Z", "9999-12-31T23:59:59Z", "9999-12-31T23:59:59.999999999Z",
	"9999-12-31T23:59:59-00:01", "10000-01-01T00:00:00Z", "2030-01-01T00:00", "infinity",
}

var objects = []string{
	`{}`, `{ }`, `{"":""}`, `{"\u0000":"\u0000"}`, `{"\ud800":"\udc00\ud800"}`, `{"a":1,"a":2}`, `{"n":[1e999999,-0,1e-999999]}`,
	`{"_context":1,"_parent":[],"_index":{},"item":null}`, `{"list":[{"\u0000":"\ud800"},[],null]}`, `{"cron_id":7,"replayed_from_job":[]}`,
	`{"percent":1e308,"done":1e308,"total":5e-324}`, `{"a":"</script>\u2028\\"}`, nested(`{"a":`, "1", "}", 128),
}

// byName adds values for the fields that have a syntax of their own.
var byName = map[string][]string{
	"cron_expr": {
		"* * * * * *", "0 0 29 2 *", "0 0 31 2 *", "0 0 0 29 2 1#5 2100", "0 0 31W 2,4 *", "0 0 L * 7L", "@every 1s", "@every 8784h",
		"@every -1s", "@every 2562047h", "*/0 * * * *", ",,,,,", "@",
	},
	"timezone":    {"Pacific/Kiritimati", "Etc/GMT+12", "Antarctica/Troll", "Factory", "Local", "America", "../UTC"},
	"traceparent": {"00-" + strings.Repeat("f", 32) + "-" + strings.Repeat("f", 16) + "-ff", "00-" + strings.Repeat("0", 32) + "--"},
	// Positions near the years 1 and 9999, and the extremes that a cursor can hold.
	"cursor": {
		"_yNAAQDUQAAAAAAAAAAAAAAAAAAAAAAA", "A4RAzMxzX" + strings.Repeat("_", 23), "gAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA", "f" + strings.Repeat("_", 31),
	},
}

var ofAnyType = []string{"null", "true", "7", `"7"`, "[]", "[null]", "[[]]", "{}", `"\ud800"`, nested("[", "", "]", 200)}

func nested(opening, core, closing string, depth int) string {
	return strings.Repeat(opening, depth) + core + strings.Repeat(closing, depth)
}

// textsFor returns awkward text for a parameter.
func textsFor(name string, s *schema) []string {
	switch {
	case byName[name] != nil:
		return slices.Concat(byName[name], texts[:6])
	case s.Format == "date-time":
		return times
	case s.Type == "integer" || s.Type == "number":
		return numbers
	case s.Enum != nil:
		return slices.Concat(s.Enum, texts[:4])
	}
	return texts
}

// jsonFor returns awkward JSON of a field's own type.
func jsonFor(name string, s *schema) []string {
	switch s.Type {
	case "string":
		return wire.Map(textsFor(name, s), quote)
	case "integer", "number":
		return numbers
	case "boolean":
		return []string{"true", "false"}
	case "array":
		return []string{"[]", "[{}]", `[""]`}
	case "object":
		return objects
	}
	return slices.Concat(objects, numbers)
}

// quote leaves bad bytes as they are, which the library would mend.
func quote(text string) string {
	if strings.ToValidUTF8(text, "") != text {
		return `"` + text + `"`
	}
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
