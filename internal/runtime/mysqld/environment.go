package mysqld

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// fileVariables may be given as NAME_FILE instead.
var fileVariables = []string{"MYSQL_ROOT_HOST", "MYSQL_DATABASE", "MYSQL_USER", "MYSQL_PASSWORD", "MYSQL_ROOT_PASSWORD"}

// lookUp returns the last value of a variable. To the entrypoint, empty is unset.
func lookUp(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// Environment returns a container's environment once the entrypoint has read the
// files that MYSQL_ROOT_PASSWORD_FILE and its like name.
func Environment(spec cri.Spec) ([]string, error) {
	env, files := slices.Clone(spec.Env), newFilesystem(spec)
	for _, name := range fileVariables {
		file := lookUp(spec.Env, name+"_FILE")
		if file == "" {
			continue
		}
		if lookUp(spec.Env, name) != "" {
			return nil, refuse("%s and %s_FILE are both set; only one may be", name, name)
		}
		value, err := os.ReadFile(files.host(file))
		if err != nil {
			return nil, refuse("cannot read %s_FILE, %s: %v", name, file, errors.Unwrap(err))
		}
		env = append(env, name+"="+strings.TrimRight(string(value), "\n"))
	}
	return env, nil
}
