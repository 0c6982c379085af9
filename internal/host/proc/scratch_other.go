//go:build !linux

package proc

// roomyMemoryDir needs Linux.
func roomyMemoryDir() string { return "" }
