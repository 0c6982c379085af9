package script_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/step/script"
)

// shells are sh, and bash, which is sh on many machines.
func shells() []string {
	if _, err := exec.LookPath("bash"); err != nil {
		return []string{"sh"}
	}
	return []string{"sh", "bash"}
}

func run(t *testing.T, shell, text string) (stdout string, status int) {
	t.Helper()
	command := exec.CommandContext(t.Context(), shell, "-c", text)
	command.Dir = t.TempDir()
	output, err := command.Output()
	if command.ProcessState == nil {
		t.Fatal(err)
	}
	return string(output), command.ProcessState.ExitCode()
}

func amended(t *testing.T, text string) *script.Script {
	t.Helper()
	s, err := script.New(text, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAnEarlyFailureEndsTheScriptAndIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"echo a\nfalse\necho reached":                          "`false` (line 2 of the script) failed",
		"false && echo a\necho reached":                        "`false && echo a` (line 1 of the script) failed",
		"for i in 1 2; do false && echo a; done\necho reached": "(line 1 of the script) failed",
		"! echo a | grep -q a\necho reached":                   "(line 1 of the script) failed",
		"test -z \"$(false)\"\necho reached":                   "`false` (line 1 of the script) exited with 1, in a substitution",
		"for p in $(exit 4); do :; done\necho reached":         "exited with 4, in a substitution",
		"export a=$(false | cat)\necho reached":                "exited with 1",
		"n=$(false | grep -c a)\necho reached":                 "`false` (line 1 of the script) exited with 1",
		"no-such-program 2>&1 | grep -v Warning":               "exited with 127",
		"false; echo reached":                                  "`false` (line 1 of the script) failed",
		"false | cat":                                          "`false` (line 1 of the script) exited with 1",
		"echo a | (exit 7) | cat\necho reached":                "`(exit 7)` (line 1 of the script) exited with 7",
		"no-such-program | grep x":                             "`no-such-program` (line 1 of the script) exited with 127",
		"no-such-program 2>&1 | cat":                           "exited with 127",
		"grep x no-such-file | wc -l":                          "exited with 2",
		"x=$(false | cat)\necho reached":                       "`false` (line 1 of the script) exited with 1",
		"true && false | cat":                                  "early in a pipe",
		"false | cat && echo reached":                          "early in a pipe",
		"false | cat || exit 3":                                "early in a pipe",
		"{ false; echo reached; } | cat":                       "early in a pipe",
		"for i in 1 2; do\n false | cat\ndone":                 "(line 2 of the script)",
		"if false; then :; else false | cat; fi":               "early in a pipe",
		"f() { false; echo reached; }\nf\necho reached":        "`f` (line 2 of the script) failed",
		"false <<EOF | cat\na | b\nEOF\necho reached":          "`false <<EOF` (line 1 of the script) exited with 1",
		"false\nfor i in 1; do true; echo reached $?; done":    "`false` (line 1 of the script) failed",
		"echo é ü\nfalse \\\n | cat":                           "`false` (line 2 of the script) exited with 1",
	} {
		for _, shell := range shells() {
			s := amended(t, text)
			stdout, status := run(t, shell, s.String())
			if got := s.EarlyFailure(); status == 0 || strings.Contains(stdout, "reached") || !strings.Contains(got, want) {
				t.Errorf("%s -c %q: status %d, output %q, and %q; want %q", shell, text, status, stdout, got, want)
			}
		}
	}
}

func TestAScriptWithNoUntestedFailureRunsAsWritten(t *testing.T) {
	for _, text := range []string{
		"", "# nothing", "exit 3", "echo a\nfalse", "echo a | grep b", "test -f x || exit 4\necho b",
		"yes | head -1", "seq 100000 | grep -q 1 && echo found", "while :; do echo y; done | head -1",
		"echo a | grep b | wc -l", "ls no-such-file 2>&1 | grep -c no-such-file",
		"false || true\necho a", "false | cat || true\necho a", "! false | grep a\necho b",
		"false; test $? = 1", "(exit 5)\nstatus=$?\necho $status", "false\ncase $? in 1) echo one;; esac", "false\necho $? | cat",
		"if false | cat; then echo a; fi", "set +e\nfalse\necho a", "[ -f x ] && rm x\necho a",
		"n=0; try() { test $n = 2 | cat; test $n = 2; }; until try; do n=$((n+1)); done; echo $n",
		"cat <<EOF | tr a b\na $(echo a | cat) `echo a | cat`\nEOF\ncat <<'A' >f; cat f\nx\nA",
		"echo a | cat <<EOF\nb\nEOF", "echo `echo a | cat`; echo \"$(echo b | cat)\"", "echo a | cat # b | c\n",
		"sleep 0 | cat &\nwait $!", "trap 'echo end' EXIT\necho a | cat", "set -uC\necho a|cat;echo b", "echo $0 $#; >f | cat",
		"n=$(echo a | grep -c b)\ntest $n = 0", "n=$(echo a | grep b)", "n=$(grep b </dev/null) || exit 6\necho a", "n=$(grep -c b </dev/null)\necho $n",
		"false && exit 1\necho a", "false && found=1\necho a", "for i in 1 2; do false && break; echo $i; done", "false && echo a", "set +e\n! true\necho a",
		"test -z \"$(ls no-such-file 2>/dev/null)\"\necho a", "echo \"$(echo a | grep b)\" $(echo c; echo d) $( (echo e) )", "cd / && x=1 && pwd\npwd",
		"test -z \"$(false)\" || true\necho a", "true && cat <<EOF\na\nEOF\necho b", "f() { local a=$(echo b); echo $a; }; f",
		"for f in x y; do ls no-such-$f 2>&1; done | grep -c no-such", "{ ls no-such-x; ls no-such-y; } 2>&1 | grep -c no-such",
		"case a in a) echo b | cat;; esac", "echo a |\n  cat |\n  cat >f; cat f", "f() { echo a | cat; }; f | cat",
	} {
		for _, shell := range shells() {
			s := amended(t, text)
			want, wantStatus := run(t, shell, text)
			got, status := run(t, shell, s.String())
			if got != want || status != wantStatus || status != 0 && s.EarlyFailure() != "" {
				t.Errorf("%s -c %q: got %q, %d and %q; want %q and %d", shell, text, got, status, s.EarlyFailure(), want, wantStatus)
			}
		}
	}
}

func TestAMistakeInAScriptIsGivenWithItsLine(t *testing.T) {
	if _, err := script.New("echo a\nif true; then", t.TempDir()); err == nil || !strings.Contains(err.Error(), "line 2:") {
		t.Errorf("got %v", err)
	}
}
