package mysqld

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// defaultOptions may be overridden.
const defaultOptions = `skip_name_resolve = ON
sync_relay_log = 1
`

// requiredOptions carry the guarantees. A member boots closed to clients, with
// replication stopped and its relay log kept; a crash loses nothing that it has
// logged. Plugins are not loaded while the image initialises a data directory,
// so no option of theirs stands here.
const requiredOptions = `read_only = ON
offline_mode = ON
skip_replica_start = ON
gtid_mode = ON
enforce_gtid_consistency = ON
log_bin = binlog
log_replica_updates = ON
sync_binlog = 1
innodb_flush_log_at_trx_commit = 1
relay_log = relay
relay_log_recovery = OFF
replica_preserve_commit_order = ON
plugin_load_add = semisync_source.so;semisync_replica.so;mysql_clone.so
`

var (
	optionName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]*$`)
	// reserved matches the options above, their other names, and those that would
	// hide a server from the operator or make a replica differ from its source.
	reserved = regexp.MustCompile(`^(loose_)?(skip_|enable_|disable_|maximum_)?(` + strings.Join([]string{
		`(super_|transaction_|innodb_)?read_only`, `offline_mode`, `(replica|slave)_start`, `gtid_mode`, `enforce_gtid_consistency`,
		`log_bin(_index)?`, `log_(replica|slave)_updates`, `sync_binlog`, `innodb_flush_log_at_trx_commit`,
		`relay_log(_index|_recovery)?`, `(replica|slave)_(preserve_commit_order|skip_errors|net_timeout)`, `plugin_load`,
		`rpl_semi_sync_\w+`, `clone`, `server_id`, `port`, `bind_address`, `networking`, `datadir`, `socket`, `user`,
		`grant_tables`, `init_file`, `persisted_globals_load`, `require_secure_transport`, `ssl(_ca|_capath|_cert|_key)?`,
		`replicate_\w+`, `binlog_(do|ignore)_db`, `binlog_error_action`,
	}, "|") + `)$`)
	// escapes keep a value on its line and within its quotes.
	escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\b", `\b`)
)

// maxLine is within the buffer of mysqld's reader, which would take the rest of a longer line for a new one.
const maxLine = 4000

func canonical(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "_")) }

// belongsToPlugin reports whether an option is unknown while a data directory is initialised,
// which would then be abandoned. A component's options have a dot, and a plugin's begin with its name.
func belongsToPlugin(option string, settings map[string]string) bool {
	plugins := []string{"clone"}
	for name, value := range settings {
		if strings.TrimPrefix(canonical(name), "loose_") == "plugin_load_add" {
			plugins = append(plugins, strings.FieldsFunc(strings.ReplaceAll(value, ".so", ""), func(r rune) bool { return r == ';' || r == '=' })...)
		}
	}
	option = canonical(option)
	return !strings.HasPrefix(option, "loose_") && (strings.Contains(option, ".") ||
		slices.ContainsFunc(plugins, func(plugin string) bool { return strings.HasPrefix(option+"_", canonical(plugin)+"_") }))
}

// OptionFile returns a my.cnf with a user's settings. Those that it cannot take
// are left out and named in the error; the file is whole all the same.
func OptionFile(settings map[string]string) (string, error) {
	var file strings.Builder
	var refused []string
	file.WriteString("[mysqld]\n" + defaultOptions)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		line := fmt.Sprintf("%s = \"%s\"\n", name, escapes.Replace(settings[name]))
		if belongsToPlugin(name, settings) {
			line = "loose_" + line
		}
		switch {
		case !optionName.MatchString(name):
			refused = append(refused, fmt.Sprintf("%q is not the name of an option", name))
		case reserved.MatchString(canonical(name)):
			refused = append(refused, name+" is the operator's to set")
		case len(line) > maxLine:
			refused = append(refused, fmt.Sprintf("%s takes more than %d bytes", name, maxLine))
		case strings.ContainsRune(line, 0):
			refused = append(refused, name+" holds a NUL")
		default:
			file.WriteString(line)
		}
	}
	file.WriteString(requiredOptions)
	if len(refused) > 0 {
		return file.String(), errors.New(strings.Join(refused, "; "))
	}
	return file.String(), nil
}
