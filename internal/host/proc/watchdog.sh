# Reads "+ITEM" and "-ITEM" until the harness's end of the pipe closes, then clears
# up the items that remain. An item is a process group or an absolute directory.
# $1 is the harness's number, with which the marks of its descendants begin.
trap '' HUP INT TERM
nl='
'
IFS=$nl
items=$nl
while read -r line; do
	item=${line#?}
	case $line in
	+*) items=$items$item$nl ;;
	-*) case $items in *"$nl$item$nl"*) items=${items%%"$nl$item$nl"*}$nl${items#*"$nl$item$nl"} ;; esac ;;
	esac
done

# A process is stopped first, so that it cannot fork while its children are listed.
kill_tree() {
	kill -s STOP "$1" || return
	for child in $(cat /proc/"$1"/task/*/children | tr ' ' '\n'); do
		kill_tree "$child"
	done
	kill -s KILL "$1"
}

set -f
for item in $items; do
	case $item in /*) continue ;; esac
	set +f
	kill -s STOP -- "-$item"
	kill_tree "$item"
	kill -s KILL -- "-$item"
done

set +f
for round in 1 2 3 4 5; do
	marked=$(
		grep -l "^Max file locks  *$1[0-9]\{9\} " /proc/[0-9]*/limits
		grep -l "SEATRIAL_CHILD_$1=" /proc/[0-9]*/environ
	)
	[ -n "$marked" ] || break
	for file in $marked; do
		file=${file#/proc/}
		kill_tree "${file%/*}"
	done
done

set -f
for item in $items; do
	case $item in /*) rm -rf "$item" || { chmod -R u+rwx "$item"; rm -rf "$item"; } ;; esac
done
