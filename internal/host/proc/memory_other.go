//go:build !linux

package proc

// MemoryOver is never true here: only on Linux do containers have processes of the host's.
func MemoryOver([]int, int64) (used int64, over bool) { return 0, false }
