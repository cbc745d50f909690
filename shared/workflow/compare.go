package workflow

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/job"
)

// decode gives a JSON value as Go data that keeps every digit: nil, bool, string, decimal, []any
// or map[string]any.
func decode(value jsontext.Value) any {
	switch value.Kind() {
	case jsontext.KindTrue, jsontext.KindFalse:
		return value.Kind() == jsontext.KindTrue
	case jsontext.KindString:
		return unquote(value)
	case jsontext.KindNumber:
		return parseDecimal(string(value))
	case jsontext.KindBeginArray, jsontext.KindBeginObject:
		return newReader(value).decode()
	default:
		return nil
	}
}

// decode consumes a value in one pass, however deep it is.
func (r reader) decode() any {
	switch r.PeekKind() {
	case jsontext.KindBeginArray:
		var elements []any
		for range r.items {
			elements = append(elements, r.decode())
		}
		return elements
	case jsontext.KindBeginObject:
		members := map[string]any{}
		for range r.items {
			name := unquote(r.next())
			members[name] = r.decode()
		}
		return members
	default:
		return decode(r.next())
	}
}

func equal(a, b jsontext.Value) bool { return a.Kind() == b.Kind() && same(decode(a), decode(b)) }

func same(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, same)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, same)
	default:
		return a == b
	}
}

func contains(whole, part jsontext.Value) bool {
	wanted := decode(part)
	text, isText := wanted.(string)
	switch whole.Kind() {
	case jsontext.KindBeginArray:
		for element := range job.Elements(whole) {
			if element.Kind() == part.Kind() && same(decode(element), wanted) {
				return true
			}
		}
	case jsontext.KindBeginObject:
		return isText && find(whole, text) != nil
	case jsontext.KindString:
		return isText && strings.Contains(unquote(whole), text)
	default:
	}
	return false
}

// ordered makes an operator that holds if its values have an order, and it is one of these.
func ordered(orders ...int) func(a, b jsontext.Value) bool {
	return func(a, b jsontext.Value) bool {
		switch x, y := a.Kind(), b.Kind(); {
		case x == jsontext.KindNumber && y == x:
			return slices.Contains(orders, parseDecimal(string(a)).compare(parseDecimal(string(b))))
		case x == jsontext.KindString && y == x:
			return slices.Contains(orders, strings.Compare(unquote(a), unquote(b)))
		case isBool(x) && isBool(y):
			return slices.Contains(orders, cmp.Compare(x, y)) // 'f' < 't'
		default:
			return false
		}
	}
}

func isBool(k jsontext.Kind) bool { return k == jsontext.KindTrue || k == jsontext.KindFalse }

// decimal is sign × 0.digits × 10^exponent, with no zeros at either end of digits. Unlike a float
// it is exact, and unlike a big.Rat it stays small whatever the exponent.
type decimal struct {
	sign     int
	digits   string
	exponent int64
}

func parseDecimal(number string) decimal {
	mantissa, power, _ := strings.Cut(strings.ToLower(number), "e")
	unsigned, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return decimal{}
	}
	exponent, _ := strconv.ParseInt(power, 10, 62) // none is 0, and one beyond the range is the limit
	d := decimal{1, strings.TrimRight(digits, "0"), exponent + int64(len(digits)-len(fraction))}
	if negative {
		d.sign = -1
	}
	return d
}

func (d decimal) compare(other decimal) int {
	return cmp.Or(cmp.Compare(d.sign, other.sign),
		d.sign*cmp.Or(cmp.Compare(d.exponent, other.exponent), strings.Compare(d.digits, other.digits)))
}
