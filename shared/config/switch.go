package config

import "strconv"

// Switch is a setting that is on by default, so it always takes a value: --auto-migrate false.
type Switch struct{ On bool }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Switch) UnmarshalText(text []byte) (err error) {
	s.On, err = strconv.ParseBool(string(text))
	return err
}
