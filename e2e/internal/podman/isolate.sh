# Runs "$@" as the one child of the first process of new namespaces, inside the
# cgroups that $cgroups lists, a line each. $controllers names the version 1
# hierarchies to show; if it is empty, the version 2 hierarchy is shown.
printf '%s\n' "$cgroups" | while read -r group; do
	echo $$ >"$group/cgroup.procs"
done

exec unshare --cgroup --mount --net --ipc --pid --fork --kill-child --mount-proc sh -ec '
	# podman keeps locks and caches in these, wherever its root is.
	for dir in /run /dev/shm /var/cache /var/lib /var/tmp; do
		mount -n -t tmpfs tmpfs "$dir"
	done

	umount -n --recursive /sys/fs/cgroup
	if [ -z "$controllers" ]; then
		mount -n -t cgroup2 cgroup2 /sys/fs/cgroup
	else
		mount -n -t tmpfs tmpfs /sys/fs/cgroup
	fi
	for name in $controllers; do
		mkdir "/sys/fs/cgroup/$name"
		mount -n -t cgroup -o "$name" cgroup "/sys/fs/cgroup/$name"
	done

	# The shell stays, to collect the monitors that podman leaves to the first process.
	"$@" || status=$?
	# A process that version 1 has frozen would keep the namespace from ending.
	find /sys/fs/cgroup -name freezer.state | while read -r state; do
		echo THAWED >"$state"
	done
	exit "${status:-0}"
' isolated "$@"
