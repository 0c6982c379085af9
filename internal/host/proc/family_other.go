//go:build !linux

package proc

func newFamily(leader int, mark mark) family { return family{leader: leader, mark: mark} }

// members needs Linux. Elsewhere a family is reached through its process group alone.
func (family) members() []member { return nil }
