package container

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	"github.com/moby/sys/user"
	"github.com/opencontainers/runtime-spec/specs-go"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/host/userns"
)

// nonRoot is the user of a container that must not be root, and whose file system is no image that could name one.
const nonRoot = "65532"

// identity is whom a container runs as.
type identity struct {
	specs.User
	home string
	// exists is false if the network's user namespace lacks the user or its group.
	// The container then gets one of its own, in which we are that user.
	exists bool
}

func identify(own corev1.SecurityContext, pod corev1.PodSecurityContext, files fileSystem) (identity, error) {
	notRoot := ptr.Deref(cmp.Or(own.RunAsNonRoot, pod.RunAsNonRoot), false)
	name, group, _ := strings.Cut(files.config.User, ":")
	if id := cmp.Or(own.RunAsUser, pod.RunAsUser); id != nil {
		name, group = strconv.FormatInt(*id, 10), ""
	} else if _, err := strconv.Atoi(name); notRoot && name != "" && err != nil {
		return identity{}, fmt.Errorf("container has runAsNonRoot and image has non-numeric user (%s), cannot verify user is non-root", name)
	} else if notRoot && files.anonymous {
		name = nonRoot
	}
	if id := cmp.Or(own.RunAsGroup, pod.RunAsGroup); id != nil {
		group = strconv.FormatInt(*id, 10)
	}
	users, usersErr := securejoin.SecureJoin(files.accounts, "/etc/passwd")
	groups, groupsErr := securejoin.SecureJoin(files.accounts, "/etc/group")
	if err := errors.Join(usersErr, groupsErr); err != nil {
		return identity{}, err
	}
	found, err := user.GetExecUserPath(strings.TrimSuffix(cmp.Or(name, "0")+":"+group, ":"), &user.ExecUser{Home: "/"}, users, groups)
	if err != nil {
		return identity{}, err
	}
	if notRoot && found.Uid == 0 {
		return identity{}, errors.New("container has runAsNonRoot and image will run as root")
	}

	ids := userns.Mapped()
	who := identity{User: specs.User{UID: uint32(found.Uid), GID: uint32(found.Gid)}, home: found.Home}
	if who.exists = ids.HasUser(who.UID) && ids.HasGroup(who.GID); !who.exists || ids.Lack != nil {
		return who, nil
	}
	more := slices.Clone(pod.SupplementalGroups)
	if pod.FSGroup != nil {
		more = append(more, *pod.FSGroup)
	}
	for _, id := range append(found.Sgids, found.Gid) {
		more = append(more, int64(id))
	}
	slices.Sort(more)
	for _, id := range slices.Compact(more) {
		if ids.HasGroup(uint32(id)) {
			who.AdditionalGids = append(who.AdditionalGids, uint32(id))
		}
	}
	return who, nil
}
