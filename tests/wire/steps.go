package wire

// Policy is what the end of a step means for the others.
type Policy string

func (p Policy) known() bool { return oneOf(p, "halt", "skip", "continue") }

// Operator is how a condition compares.
type Operator string

func (o Operator) known() bool {
	return oneOf(o, "eq", "ne", "gt", "gte", "lt", "lte", "exists", "contains", "in")
}

// The definition of a step, as a workflow echoes it.
type (
	Step struct {
		Name      string       `json:"name"`
		TaskName  string       `json:"task_name"`
		Payload   Object       `json:"payload"`
		DependsOn []string     `json:"depends_on"`
		Config    *JobConfig   `json:"config,omitempty"`
		OnSuccess Policy       `json:"on_success"`
		OnFailure Policy       `json:"on_failure"`
		Metadata  Object       `json:"metadata"`
		Queue     string       `json:"queue,omitempty"`
		When      *Condition   `json:"when,omitempty"`
		FanOut    *FanOut      `json:"fan_out,omitempty"`
		Workflow  *SubWorkflow `json:"workflow,omitempty"`
	}
	Condition struct {
		Path  string      `json:"path,omitempty"`
		Op    Operator    `json:"op,omitempty"`
		Value Value       `json:"value,omitempty"`
		All   []Condition `json:"all,omitempty"`
		Any   []Condition `json:"any,omitempty"`
		Not   *Condition  `json:"not,omitempty"`
	}
	FanOut struct {
		Path     string `json:"path"`
		ItemKey  string `json:"item_key,omitempty"`
		MaxItems int    `json:"max_items,omitempty"`
	}
	SubWorkflow struct {
		Name        string `json:"name"`
		Steps       []Step `json:"steps"`
		Context     Object `json:"context"`
		Metadata    Object `json:"metadata"`
		TimeoutSecs int    `json:"timeout_secs,omitempty"`
	}
)

// Define returns a request for a workflow of the steps.
func Define(steps ...M) M { return M{"name": "flow", "steps": append([]M{}, steps...)} }

// With returns a copy of m with further fields.
func (m M) With(fields ...M) M { return merge(merge(M{}, m), fields...) }

// Step returns a request for a step whose job goes to q.
func (q Queue) Step(name string, fields ...M) M {
	return merge(M{"name": name, "task_name": "work", "queue": q.Name}, fields...)
}

// Gate returns a request for a step that waits for the signal of its own name.
func Gate(name string, fields ...M) M { return merge(M{"name": name, "signal": name}, fields...) }

// Nest returns a request for a step that runs a sub-workflow.
func Nest(name string, definition M, fields ...M) M {
	return merge(M{"name": name, "workflow": definition}, fields...)
}

// After makes a step depend on others.
func After(names ...string) M { return M{"depends_on": names} }

// OnFailure gives a step a failure policy.
func OnFailure(policy Policy) M { return M{"on_failure": policy} }

// Over fans a step out over the array at path.
func Over(path string) M { return M{"fan_out": M{"path": path}} }

// Given gives a workflow its first context.
func Given(context any) M { return M{"context": context} }
