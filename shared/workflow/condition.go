package workflow

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

const (
	maxConditionNodes = 256
	// Each path counts the whole member of the context that it starts in.
	maxConditionBytes = 16 << 20
)

// Condition is a test of the context. A node has exactly one of path, all, any and not.
type Condition struct {
	Path  *string             `json:"path,omitzero"`
	Op    string              `json:"op,omitzero" enum:"eq,ne,gt,gte,lt,lte,exists,contains,in" doc:"Default: eq with a value, exists without."`
	Value job.Any             `json:"value,omitzero"`
	All   job.List[Condition] `json:"all,omitzero"`
	Any   job.List[Condition] `json:"any,omitzero"`
	Not   *Condition          `json:"not,omitzero"`
}

// operators take the value at the path, which exists, and the condition's own.
var operators = map[string]func(found, given jsontext.Value) bool{
	"exists":   func(found, _ jsontext.Value) bool { return found.Kind() != jsontext.KindNull },
	"eq":       equal,
	"ne":       func(found, given jsontext.Value) bool { return !equal(found, given) },
	"gt":       ordered(1),
	"gte":      ordered(0, 1),
	"lt":       ordered(-1),
	"lte":      ordered(-1, 0),
	"contains": contains,
	"in":       func(found, given jsontext.Value) bool { return contains(given, found) },
}

func (c *Condition) op() string {
	switch {
	case c.Op != "":
		return c.Op
	case c.Value.IsZero():
		return "exists"
	default:
		return "eq"
	}
}

// Vet implements job.Vetter.
func (c *Condition) Vet() error {
	forms := 0
	for _, given := range []bool{c.Path != nil, c.All != nil, c.Any != nil, c.Not != nil} {
		if given {
			forms++
		}
	}
	if forms != 1 {
		return fault.Invalidf("path, all, any, not: a condition has exactly one of them")
	}
	return nil
}

func (c *Condition) clean() error {
	if c == nil {
		return nil
	}
	room := maxConditionNodes
	err := c.check(&room)
	if room < 0 {
		return fault.Invalidf("when has more than %d nodes, which is the limit", maxConditionNodes)
	}
	return fault.Within("when.", err)
}

func (c *Condition) check(room *int) error {
	if *room--; *room < 0 {
		return nil
	}
	switch err := c.Vet(); {
	case err != nil:
		return err
	case c.Path != nil:
		return c.checkTest()
	case c.Op != "" || !c.Value.IsZero():
		return fault.Invalidf("op and value go only with path")
	case c.Not != nil:
		return fault.Within("not.", c.Not.check(room))
	}
	field, list := "all", c.All
	if c.Any != nil {
		field, list = "any", c.Any
	}
	if len(list) == 0 {
		return fault.Invalidf("%s must not be empty", field)
	}
	for i := range list {
		if err := list[i].check(room); err != nil {
			return fault.Within(fmt.Sprintf("%s[%d].", field, i), err)
		}
	}
	return nil
}

func (c *Condition) checkTest() error {
	switch op, err := c.op(), checkPath("path", *c.Path); {
	case err != nil:
		return err
	case operators[op] == nil:
		return fault.Invalidf("op must be one of eq, ne, gt, gte, lt, lte, exists, contains, in")
	case op == "exists" && !c.Value.IsZero():
		return fault.Invalidf("value must not be given with op exists")
	case op != "exists" && c.Value.IsZero():
		return fault.Invalidf("value is required with op %s", op)
	case op == "in" && c.Value.Kind() != jsontext.KindBeginArray:
		return fault.Invalidf("value must be an array with op in")
	}
	return job.CheckValue("value", c.Value.Value, job.MaxObjectBytes)
}

// holds tests the condition. lookup gives nil for a path that leads nowhere.
func (c *Condition) holds(lookup func(path string) jsontext.Value) bool {
	switch {
	case c.Not != nil:
		return !c.Not.holds(lookup)
	case c.All != nil:
		return !slices.ContainsFunc(c.All, func(part Condition) bool { return !part.holds(lookup) })
	case c.Any != nil:
		return slices.ContainsFunc(c.Any, func(part Condition) bool { return part.holds(lookup) })
	}
	found := lookup(*c.Path)
	if found == nil {
		return c.op() == "ne"
	}
	return operators[c.op()](found, c.Value.Value)
}
