package proc

// Guard has a process that is no child of ours, such as a container's first,
// killed with its group and its descendants if the harness dies before release.
func Guard(pid int) (release func(), err error) {
	return func() { watchdog.forgetGroup(pid) }, watchdog.guardGroup(pid)
}
