package queueflow

// Path names a value in a workflow's context: keys and array indexes from its
// root, joined by dots, as in "quote.lines.0.cents".
type Path string

// Condition is a test of a workflow's context, for [StepSpec.When]. Make one
// with the methods of [Path], and combine them with [All], [Any] and [Not].
//
// Numbers, strings and booleans can be ordered, each among their own kind. Of
// a missing value, only NotEquals holds.
type Condition struct {
	Path  Path        `json:"path,omitzero"`
	Op    string      `json:"op,omitzero"`
	Value any         `json:"value,omitzero"`
	All   []Condition `json:"all,omitzero"`
	Any   []Condition `json:"any,omitzero"`
	Not   *Condition  `json:"not,omitzero"`
}

// Exists holds if the value is present and not null.
func (p Path) Exists() Condition { return p.test("exists", nil) }

// Equals holds if the value is deeply equal to v.
func (p Path) Equals(v any) Condition { return p.test("eq", v) }

// NotEquals holds if the value is missing or differs from v.
func (p Path) NotEquals(v any) Condition { return p.test("ne", v) }

// Above holds if the value is greater than v.
func (p Path) Above(v any) Condition { return p.test("gt", v) }

// AtLeast holds if the value is v or greater.
func (p Path) AtLeast(v any) Condition { return p.test("gte", v) }

// Below holds if the value is less than v.
func (p Path) Below(v any) Condition { return p.test("lt", v) }

// AtMost holds if the value is v or less.
func (p Path) AtMost(v any) Condition { return p.test("lte", v) }

// Contains holds if v is an element of the array, a part of the string or a key of the object.
func (p Path) Contains(v any) Condition { return p.test("contains", v) }

// In holds if the value equals an element of choices, which is a slice or an array.
func (p Path) In(choices any) Condition { return p.test("in", choices) }

func (p Path) test(op string, v any) Condition { return Condition{Path: p, Op: op, Value: v} }

// All holds if each of the conditions does.
func All(conditions ...Condition) Condition { return Condition{All: conditions} }

// Any holds if at least one of the conditions does.
func Any(conditions ...Condition) Condition { return Condition{Any: conditions} }

// Not holds if the condition does not.
func Not(condition Condition) Condition { return Condition{Not: &condition} }
