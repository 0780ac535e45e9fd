package config

import (
	"reflect"
	"strings"
)

const variablePrefix = "CRONHA"

// value is what every field of Settings is a pointer away from.
type value interface {
	Set(text string) error
	String() string
}

// Declaration describes one setting.
type Declaration struct {
	Key     string
	Arg     string // empty for a switch
	Help    string
	Command string // the only one with the flag, or empty for all
	HasFlag bool
	InFile  bool

	unset string
	index int
}

// Declarations lists the settings in the order of the reference.
func Declarations() []Declaration {
	fields := reflect.TypeFor[Settings]()
	all := make([]Declaration, fields.NumField())
	for i := range all {
		tag := fields.Field(i).Tag
		not := tag.Get("not")
		all[i] = Declaration{
			Key: tag.Get("key"), Arg: tag.Get("arg"), Help: tag.Get("help"), Command: tag.Get("for"),
			HasFlag: not != "flag", InFile: not != "file", unset: tag.Get("unset"), index: i,
		}
	}
	return all
}

// Flag is the flag's name, without dashes in front.
func (d Declaration) Flag() string { return strings.ReplaceAll(d.Key, "_", "-") }

// Variable is the environment variable's name.
func (d Declaration) Variable() string { return variablePrefix + "_" + strings.ToUpper(d.Key) }

// Default says what holds when the setting is not set.
func (d Declaration) Default() string {
	if d.unset != "" {
		return d.unset
	}
	return d.in(new(Defaults())).String()
}

func (d Declaration) field(s *Settings) reflect.Value {
	return reflect.ValueOf(s).Elem().Field(d.index)
}

func (d Declaration) in(s *Settings) value { return d.field(s).Addr().Interface().(value) }

func (d Declaration) reset(s *Settings) { d.field(s).Set(d.field(new(Defaults()))) }
