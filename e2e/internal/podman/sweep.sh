# Removes the cgroup $1, and those below it, once its input closes.
read -r _
# In version 1 a frozen process outlives SIGKILL.
find "$1" -name freezer.state -exec sh -c 'echo THAWED >"$0"' {} \;
# Nor has that version an event for a cgroup's becoming empty, so this polls.
polls=0
while [ -n "$(find "$1" -name cgroup.procs -exec cat {} +)" ] && [ $((polls += 1)) -le 200 ]; do
	sleep 0.05
done
find "$1" -depth -type d -exec rmdir {} +
