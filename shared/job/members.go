package job

import (
	"bytes"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Member is a name in an object with its JSON value.
type Member struct {
	Name  string
	Value jsontext.Value
}

// Encode gives the JSON of one of our own values, which is known to have one.
func Encode(value any) jsontext.Value {
	encoded, err := json.Marshal(value, Verbatim)
	if err != nil {
		panic(err)
	}
	return encoded
}

// MemberOf makes a Member from such a value.
func MemberOf(name string, value any) Member { return Member{name, Encode(value)} }

// Members yields the members of a well-formed object in order. The values share its memory.
func Members(object Object) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		for raw := range rawMembers(object) {
			if !yield(raw.name(), raw.value) {
				return
			}
		}
	}
}

// Elements yields the elements of a well-formed array in order. They share its memory.
func Elements(array jsontext.Value) iter.Seq[jsontext.Value] {
	return func(yield func(jsontext.Value) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(array), Verbatim)
		if open, err := decoder.ReadToken(); err != nil || open.Kind() != jsontext.KindBeginArray {
			return
		}
		for kind := decoder.PeekKind(); kind != jsontext.KindEndArray && kind != jsontext.KindInvalid; kind = decoder.PeekKind() {
			if !yield(NextValue(decoder, array)) {
				return
			}
		}
	}
}

// With returns a copy of a well-formed object in which the given members are set, or removed if
// they have no value. The others keep their order and their bytes.
func With(object Object, set ...Member) Object {
	out := append(make(Object, 0, len(object)+64), '{')
	if !IsEmpty(object) {
		replaced := make(map[string]bool, len(set))
		for _, member := range set {
			replaced[member.Name] = true
		}
		for raw := range rawMembers(object) {
			if !replaced[raw.name()] {
				out = raw.appendTo(out)
			}
		}
	}
	for _, member := range set {
		if member.Value != nil {
			out, _ = jsontext.AppendQuote(out, member.Name) // names are valid UTF-8
			out = rawMember{value: member.Value}.appendTo(out)
		}
	}
	return closeObject(out)
}

// LastWins returns a well-formed object with only the last member of each name.
func LastWins(object Object) Object {
	members := slices.Collect(rawMembers(object))
	last := make(map[string]int, len(members))
	for i, raw := range members {
		last[raw.name()] = i
	}
	if len(last) == len(members) {
		return object
	}
	out := append(make(Object, 0, len(object)), '{')
	for i, raw := range members {
		if last[raw.name()] == i {
			out = raw.appendTo(out)
		}
	}
	return closeObject(out)
}

func closeObject(out Object) Object { return append(bytes.TrimSuffix(out, []byte(",")), '}') }

type rawMember struct{ quotedName, value jsontext.Value }

func (m rawMember) appendTo(out Object) Object {
	return append(append(append(append(out, m.quotedName...), ':'), m.value...), ',')
}

func (m rawMember) name() string {
	name, _ := jsontext.AppendUnquote(nil, m.quotedName) // a lone surrogate reads as U+FFFD
	return string(name)
}

func rawMembers(object Object) iter.Seq[rawMember] {
	return func(yield func(rawMember) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(object), Verbatim)
		if open, err := decoder.ReadToken(); err != nil || open.Kind() != jsontext.KindBeginObject {
			return
		}
		for decoder.PeekKind() == jsontext.KindString {
			name := NextValue(decoder, object)
			if !yield(rawMember{name, NextValue(decoder, object)}) {
				return
			}
		}
	}
}

// NextValue returns the decoder's next value as a slice of its input, which outlives later reads.
func NextValue(decoder *jsontext.Decoder, input jsontext.Value) jsontext.Value {
	value, _ := decoder.ReadValue() // the input is well formed
	end := int(decoder.InputOffset())
	return input[end-len(value) : end : end]
}
