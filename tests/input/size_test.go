//go:build !long

package input

// How many awkward values each field gets, and how many of the dashboard's fields share a request.
const valuesPerField, formFieldsAtOnce = 3, 6

const heavyShapes = false
