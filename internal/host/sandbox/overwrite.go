package sandbox

import (
	"bytes"
	"os"
)

// Overwrite changes a file that is mounted, and so cannot be replaced. It never
// shortens it, lest a reader find it empty.
func Overwrite(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	_, err = file.Write(append(content, bytes.Repeat([]byte("\n"), max(0, int(info.Size())-len(content)))...))
	return err
}
