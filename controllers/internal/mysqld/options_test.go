package mysqld

import (
	"strings"
	"testing"
)

func TestAValueStaysOnItsLineAndInItsQuotes(t *testing.T) {
	for value, want := range map[string]string{
		"":                     `init_connect = ""`,
		"a # b":                `init_connect = "a # b"`,
		`a" # \`:               `init_connect = "a\" # \\"`,
		"a\r\nskip-networking": `init_connect = "a\r\nskip-networking"`,
	} {
		file, err := OptionFile(map[string]string{"init_connect": value})
		if want := "[mysqld]\n" + defaultOptions + want + "\n" + requiredOptions; err != nil || file != want {
			t.Errorf("%q gives %v and\n%s", value, err, file)
		}
	}
}

func TestAPluginsSettingCannotStopTheInitialisationOfANewMember(t *testing.T) {
	file, err := OptionFile(map[string]string{
		"clone-max-data-bandwidth": "1", "loose_clone_buffer_size": "2", "validate_password.length": "3", "max_connections": "4",
		"plugin-load-add": "connection_control.so;audit=other.so", "connection_control_min_connection_delay": "5", "audit": "ON",
	})
	want := `loose_audit = "ON"
loose_clone-max-data-bandwidth = "1"
loose_connection_control_min_connection_delay = "5"
loose_clone_buffer_size = "2"
max_connections = "4"
plugin-load-add = "connection_control.so;audit=other.so"
loose_validate_password.length = "3"
`
	if err != nil || !strings.Contains(file, want) {
		t.Errorf("got %v and\n%s", err, file)
	}
}

func TestASettingThatCannotBeTakenIsLeftOutAndNamed(t *testing.T) {
	refused := map[string]string{
		"a\nb":                         "1",
		"!include /etc/other":          "",
		"long":                         strings.Repeat(`\`, maxLine/2),
		"nul":                          "a\x00",
		"loose-Super-Read-Only":        "OFF",
		"skip-log-bin":                 "",
		"skip_grant_tables":            "ON",
		"rpl_semi_sync_source_timeout": "1",
		"replicate-ignore-db":          "app",
	}
	for line := range strings.Lines(requiredOptions) {
		// Further plugins are added to the operator's.
		if name := strings.Fields(line)[0]; name != "plugin_load_add" {
			refused[name] = "0"
		}
	}
	want, _ := OptionFile(map[string]string{"max_connections": "7"})
	for name, value := range refused {
		file, err := OptionFile(map[string]string{name: value, "max_connections": "7"})
		if file != want || err == nil || !strings.Contains(err.Error(), strings.ReplaceAll(name, "\n", `\n`)) {
			t.Errorf("%q gives %v and\n%s", name, err, file)
		}
	}
}
