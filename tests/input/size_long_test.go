//go:build long

package input

const valuesPerField, formFieldsAtOnce = 100, 1

const heavyShapes = true
