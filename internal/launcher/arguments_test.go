package launcher

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/runtime/projection"
	"github.com/seatrial/seatrial/internal/scenario"
)

func TestAProgramGetsWhatItsContainerPassesToIt(t *testing.T) {
	split := func(words string) []string { return strings.FieldsFunc(words, func(r rune) bool { return r == '~' }) }
	for _, c := range []struct{ command, args, ownCommand, ownArgs, want string }{
		{args: "operator~--ns=$(NS)", want: "operator~--ns=home"},
		{command: "/manager~controller", args: "-v", want: "controller~-v"},
		{command: "python~/app/main.py", args: "-v", ownCommand: "python3~main.py", want: "-v"},
		{command: "/sbin/tini~-g~--~/manager~run", args: "-v", want: "run~-v"},
		{command: "dumb-init~--", args: "/manager~-v", ownCommand: "./manager~run", want: "-v"},
		{command: "/bin/sh~-ec", args: "exec /manager run \\\n --ns=$NS --name='a b'\n", want: "run~--ns=home~--name=a b"},
		{command: "tini~--~bash~-c~/manager -v", want: "-v"},
		{command: "sh~-c~/manager run", ownArgs: "run", want: ""},
		{command: "sh~-c~/manager -v | tee /log", want: "lost"},
		{command: "sh~-c~sleep 1\n/manager -v", want: "lost"},
		{command: "sh~-c~A=1 /manager -v", want: "lost"},
		{command: "sh~-c~/manager --id=`hostname`", want: "lost"},
		{command: "sh~/start.sh", want: "lost"},
		{command: "sh", want: "lost"},
	} {
		passed, lost := argumentsOf(&corev1.Container{Command: split(c.command), Args: split(c.args)},
			scenario.Controller{Command: split(c.ownCommand), Args: split(c.ownArgs)}, projection.Environment{"NS": "home"})
		got := strings.Join(passed, "~")
		if lost {
			got += "lost"
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestPathsLeadToVolumesThatCannotBeMounted(t *testing.T) {
	dirs := map[string]string{"/etc/app": "/v/config", "/etc/app/tls": "/v/tls"}
	for text, want := range map[string]string{
		"/etc/app":                        "/v/config",
		"--config=/etc/app/a.yaml":        "--config=/v/config/a.yaml",
		"--pair=/etc/app/tls/,/etc/app/b": "--pair=/v/tls,/v/config/b",
		"/etc/application":                "/etc/application",
		"https://example.com/etc/app":     "https://example.com/etc/app",
		"--path=/metrics/":                "--path=/metrics/",
	} {
		if got := movePaths(text, dirs); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
