package disk

import "golang.org/x/sys/windows"

// Free returns how many more bytes this user may write in a folder.
func Free(dir string) (bytes int64, known bool) {
	var free uint64
	path, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(path, &free, nil, nil)
	}
	return int64(free), err == nil
}
