package userns

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	osuser "os/user"
	"strconv"
	"sync"

	"github.com/moby/sys/user"
)

// Remedy says how to let users make user namespaces.
const Remedy = "allow them with `sysctl kernel.apparmor_restrict_unprivileged_userns=0` on Ubuntu, " +
	"`sysctl kernel.unprivileged_userns_clone=1 user.max_user_namespaces=15000` elsewhere, " +
	"or `--security-opt seccomp=unconfined --security-opt apparmor=unconfined` in Docker"

// IDs are the users and groups that exist in a task's namespace.
type IDs struct {
	users, groups []user.IDMap
	// Lack says why root is the only user, and how to get more. It is nil if there are others.
	Lack error
}

// Mapped returns the ids that every task has.
func Mapped() IDs { return mapped() }

// HasUser reports whether a user exists in the namespace.
func (i IDs) HasUser(id uint32) bool { return covers(i.users, id) }

// HasGroup reports whether a group exists in the namespace.
func (i IDs) HasGroup(id uint32) bool { return covers(i.groups, id) }

func covers(ranges []user.IDMap, id uint32) bool {
	for _, r := range ranges {
		if int64(id) >= r.ID && int64(id)-r.ID < r.Count {
			return true
		}
	}
	return false
}

var mapped = sync.OnceValue(func() IDs {
	find := subordinateIDs
	if os.Geteuid() == 0 {
		find = ownIDs
	}
	ids, err := find()
	if err != nil {
		return IDs{users: rootOnly(os.Geteuid()), groups: rootOnly(os.Getegid()), Lack: err}
	}
	return ids
})

func rootOnly(id int) []user.IDMap { return []user.IDMap{{ID: 0, ParentID: int64(id), Count: 1}} }

// ownIDs is for root, which may pass on every id that it has.
func ownIDs() (ids IDs, err error) {
	for file, ranges := range map[string]*[]user.IDMap{"/proc/self/uid_map": &ids.users, "/proc/self/gid_map": &ids.groups} {
		if *ranges, err = user.ParseIDMapFile(file); err != nil {
			return ids, err
		}
		for i := range *ranges {
			// With every id there is, programs would take the namespace for the machine's own.
			(*ranges)[i].ParentID, (*ranges)[i].Count = (*ranges)[i].ID, min((*ranges)[i].Count, 1<<31)
		}
	}
	if !ids.HasUser(1) || !ids.HasGroup(1) {
		return ids, errors.New("this process is in a user namespace that has no user but root")
	}
	return ids, nil
}

func subordinateIDs() (ids IDs, err error) {
	me, err := osuser.Current()
	if err != nil {
		return ids, err
	}
	ids.users, ids.groups = rootOnly(os.Geteuid()), rootOnly(os.Getegid())
	for file, ranges := range map[string]*[]user.IDMap{"/etc/subuid": &ids.users, "/etc/subgid": &ids.groups} {
		// A file that cannot be read grants nothing.
		granted, _ := user.ParseSubIDFileFilter(file, func(s user.SubID) bool { return s.Name == me.Username || s.Name == me.Uid })
		if len(granted) == 0 {
			return ids, fmt.Errorf("%s has no line for %s; `sudo usermod --add-subuids 100000-165535 --add-subgids 100000-165535 %[2]s` adds one", file, me.Username)
		}
		*ranges = append(*ranges, user.IDMap{ID: 1, ParentID: granted[0].SubID, Count: granted[0].Count})
	}
	for _, program := range []string{"newuidmap", "newgidmap"} {
		if _, err := exec.LookPath(program); err != nil {
			return ids, fmt.Errorf("%s is not on PATH; install the package uidmap or shadow-utils", program)
		}
	}
	return ids, nil
}

// mapWith has newuidmap or newgidmap give a process its ids.
func mapWith(program string, pid int, ranges []user.IDMap) error {
	args := []string{strconv.Itoa(pid)}
	for _, r := range ranges {
		args = append(args, fmt.Sprint(r.ID), fmt.Sprint(r.ParentID), fmt.Sprint(r.Count))
	}
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return nil
}
