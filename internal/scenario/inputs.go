package scenario

// Input is something on this machine that a scenario needs. One of Path, Package and Command is set.
type Input struct {
	// Path is a file or a directory, which need not exist.
	Path string
	// Package is a controller's `go`.
	Package string
	Command []string
	// Dir is the working directory of a package or a command.
	Dir string
	// Controller says that the command is that of a controller under test.
	Controller bool
}

func (r *reader) need(input Input) {
	if r.outline != nil {
		r.outline.inputs = append(r.outline.inputs, input)
	}
}

// needs passes on the inputs of the scenarios in a file.
func (l *loader) needs(file string, inputs ...Input) {
	if l.options.OnInput == nil {
		return
	}
	for _, input := range inputs {
		l.options.OnInput(file, input)
	}
}
