package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"

	"github.com/zonekeel/zonekeel/endpoint"
)

// flag is one of the controller's flags, bound to a field of a config.
type flag struct {
	name, help string
	short      rune
	// placeholder stands for the value in the help. A boolean has none.
	placeholder string
	// preset is the default as the help shows it.
	preset     string
	choices    []string
	repeatable bool
	// common flags are in the short help. ignored ones are accepted with a notice, and refused ones only when off.
	common, ignored, refused bool
	// set takes all the values that were given, so a list replaces its default.
	set func(values []string) error
}

func (f *flag) isBool() bool { return f.placeholder == "" }

func (f *flag) variable() string { return variableOf(f.name) }

func variableOf(flagName string) string {
	return "EXTERNAL_DNS_" + strings.ToUpper(strings.ReplaceAll(flagName, "-", "_"))
}

// often puts the flag in the short help.
func (f *flag) often() { f.common = true }

// among names the values that the help and the shell offer.
func (f *flag) among(choices ...string) *flag {
	f.choices = choices
	return f
}

// byDefault names the default in the help.
func (f *flag) byDefault(preset string) *flag {
	f.preset = preset
	return f
}

// flagSet holds the controller's flags under the headings of the help.
type flagSet struct {
	groups []*group
}

type group struct {
	title string
	flags []*flag
}

func (s *flagSet) group(title string) *group {
	s.groups = append(s.groups, &group{title: title})
	return s.groups[len(s.groups)-1]
}

func (s *flagSet) all() (flags []*flag) {
	for _, g := range s.groups {
		flags = append(flags, g.flags...)
	}
	return flags
}

func (s *flagSet) find(name string) *flag {
	for _, f := range s.all() {
		if f.name == name {
			return f
		}
	}
	return nil
}

// apply reports every value that is wrong, not just the first.
func (s *flagSet) apply(given settings) error {
	var errs []error
	for _, f := range s.all() {
		if values, ok := given[f.name]; ok {
			if err := f.set(values); err != nil {
				errs = append(errs, fmt.Errorf("--%s: %w", f.name, err))
			}
		}
	}
	return errors.Join(errs...)
}

// single adds a flag with one value. Its usage is "name=PLACEHOLDER", and its default is what the target holds.
func single[T any](g *group, target *T, usage string, parse func(string) (T, error), help string) *flag {
	f := &flag{help: help, set: func(values []string) error {
		value, err := parse(values[0])
		if err == nil {
			*target = value
		}
		return err
	}}
	f.name, f.placeholder, _ = strings.Cut(usage, "=")
	g.flags = append(g.flags, f)
	return f
}

// list adds a repeatable flag. Blank values are dropped, since templates often render them.
func list[T any](g *group, target *[]T, usage string, parse func(string) (T, error), help string) *flag {
	f := &flag{help: help, repeatable: true, preset: strings.Trim(fmt.Sprint(*target), "[]")}
	f.name, f.placeholder, _ = strings.Cut(usage, "=")
	f.set = func(values []string) error {
		*target = nil
		for _, text := range values {
			if text = strings.TrimSpace(text); text == "" {
				continue
			}
			value, err := parse(text)
			if err != nil && strings.Contains(text, ",") {
				return fmt.Errorf("%w (commas do not separate values: repeat the flag)", err)
			} else if err != nil {
				return err
			}
			*target = append(*target, value)
		}
		return nil
	}
	g.flags = append(g.flags, f)
	return f
}

func asIs(text string) (string, error) { return text, nil }

func (g *group) text(target *string, usage, help string) *flag {
	return single(g, target, usage, asIs, help).byDefault(*target)
}

func (g *group) texts(target *[]string, usage, help string) *flag {
	return list(g, target, usage, asIs, help)
}

func parseBool(text string) (bool, error) {
	on, err := strconv.ParseBool(strings.TrimSpace(text))
	if err != nil {
		return false, fmt.Errorf("%s is neither true nor false", endpoint.Quote(text))
	}
	return on, nil
}

func (g *group) toggle(target *bool, name, help string) *flag {
	f := single(g, target, name, parseBool, help)
	if *target {
		f.preset = "on"
	}
	return f
}

func (g *group) duration(target *time.Duration, name string, least time.Duration, help string) *flag {
	f := single(g, target, name+"=DURATION", func(text string) (time.Duration, error) {
		d, err := str2duration.ParseDuration(strings.TrimSpace(text))
		if err != nil {
			return 0, fmt.Errorf("%s is not a duration such as 90s, 5m or 1h", endpoint.Quote(text))
		} else if d < least {
			return 0, fmt.Errorf("%s is less than %s", d, least)
		}
		return d, nil
	}, help)
	if *target != 0 {
		f.preset = str2duration.String(*target)
	}
	return f
}

func number[T int | float64](g *group, target *T, name string, least, most T, help string) *flag {
	f := single(g, target, name+"=N", func(text string) (T, error) {
		n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || float64(T(n)) != n || T(n) < least || T(n) > most {
			return 0, fmt.Errorf("%s is not a number from %v to %v", endpoint.Quote(text), least, most)
		}
		return T(n), nil
	}, help)
	return f.byDefault(fmt.Sprint(*target))
}

// choice adds a flag that takes one of a few words. If it has no default it takes "" too.
func choice[T ~string](g *group, target *T, usage string, choices []string, help string) *flag {
	preset := string(*target)
	f := single(g, target, usage, func(text string) (T, error) {
		if text = strings.TrimSpace(text); text == preset || slices.Contains(choices, text) {
			return T(text), nil
		}
		return "", notOneOf(text, choices)
	}, help)
	return f.among(choices...).byDefault(preset)
}

func notOneOf(text string, choices []string) error {
	return fmt.Errorf("%s is not one of %s", endpoint.Quote(text), strings.Join(choices, ", "))
}
