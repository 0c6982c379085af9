package mysqld

import (
	"slices"
	"strings"
)

// option is one server option, from a file or the command line.
type option struct {
	// spelling is the name as written, without the dashes before it.
	spelling string
	value    string
	valued   bool
	// detached marks a value that was a word of its own, which mysqld accepts only where one is required.
	detached bool
	// verbatim marks a word of the command line that is no long option.
	verbatim bool
}

// name is the spelling with dashes for underscores and no loose- prefix.
func (o option) name() string {
	return strings.TrimPrefix(strings.ReplaceAll(o.spelling, "_", "-"), "loose-")
}

// loose reports whether mysqld may ignore the option if it does not know it.
func (o option) loose() bool {
	return strings.HasPrefix(o.spelling, "loose-") || strings.HasPrefix(o.spelling, "loose_")
}

// words is the option as it goes on a command line.
func (o option) words() []string {
	switch {
	case o.verbatim:
		return []string{o.spelling}
	case o.detached:
		return []string{"--" + o.spelling, o.value}
	case o.valued:
		return []string{"--" + o.spelling + "=" + o.value}
	}
	return []string{"--" + o.spelling}
}

// options are in the order that mysqld reads them: the last one wins.
type options []option

func (all options) last(name string) (option, bool) {
	for _, o := range slices.Backward(all) {
		if o.name() == name {
			return o, true
		}
	}
	return option{}, false
}

func (all options) value(name, otherwise string) string {
	if o, ok := all.last(name); ok && o.value != "" {
		return o.value
	}
	return otherwise
}

func (all options) hasAny(names ...string) bool {
	return slices.ContainsFunc(all, func(o option) bool { return slices.Contains(names, o.name()) })
}

var shortOptions = map[byte]string{'b': "basedir", 'h': "datadir", 'P': "port", 't': "tmpdir", 'u': "user"}

// parseArgs reads the words that follow "mysqld".
func parseArgs(args []string) options {
	var all options
	for i := 0; i < len(args); i++ {
		arg := args[i]
		var o option
		switch {
		case strings.HasPrefix(arg, "--"):
			o.spelling, o.value, o.valued = strings.Cut(arg[2:], "=")
		case len(arg) > 1 && arg[0] == '-' && shortOptions[arg[1]] != "":
			o = option{spelling: shortOptions[arg[1]], value: arg[2:], valued: len(arg) > 2}
		default:
			o = option{spelling: arg, verbatim: true}
		}
		// mysqld takes no operands, so a plain word can only be the value of what it follows.
		if !o.verbatim && !o.valued && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			i++
			o.value, o.valued, o.detached = args[i], true, true
		}
		all = append(all, o)
	}
	return all
}
