package system

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

var currentUser = sync.OnceValues(func() (*windows.SID, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	return user.User.Sid, nil
})

// These say, in Windows' security descriptor language, whether a right passes to a directory's contents.
const notInherited, inherited = "", "OICI"

// userOnly describes an object that this user owns and alone may use, whatever its directory allows.
func userOnly(inheritance string) (*windows.SecurityAttributes, error) {
	user, err := currentUser()
	if err != nil {
		return nil, err
	}
	descriptor, err := windows.SecurityDescriptorFromString(fmt.Sprintf("O:%sD:P(A;%s;FA;;;%[1]s)", user, inheritance))
	security := &windows.SecurityAttributes{SecurityDescriptor: descriptor}
	security.Length = uint32(unsafe.Sizeof(*security))
	return security, err
}

// MakePrivateDir makes a directory, and its missing parents, for this user alone.
func MakePrivateDir(path string) error {
	path = filepath.Clean(path)
	if isDir(path) {
		return nil
	}
	if parent := filepath.Dir(path); parent != path {
		if err := MakePrivateDir(parent); err != nil {
			return err
		}
	}
	name, err := windows.UTF16PtrFromString(longPath(path))
	if err != nil {
		return err
	}
	security, err := userOnly(inherited)
	if err != nil {
		return err
	}
	if err := windows.CreateDirectory(name, security); err != nil && !isDir(path) {
		return &fs.PathError{Op: "mkdir", Path: path, Err: err}
	}
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// tempRoots returns the places for a temporary directory. Each user has their own.
func tempRoots(string) []string { return []string{os.TempDir()} }

func ownTempDir(name string) (string, error) {
	dir := filepath.Join(os.TempDir(), name)
	return dir, MakePrivateDir(dir)
}

// Exposure says how other users can change a file, or get at a secret one, and
// gives the command that stops them, with %s for the path. Both are empty if they cannot.
func Exposure(path string, _ fs.FileInfo, secret bool) (fault, command string) {
	forbidden := windows.ACCESS_MASK(windows.FILE_WRITE_DATA | windows.GENERIC_WRITE | windows.GENERIC_ALL)
	if secret {
		forbidden |= windows.FILE_READ_DATA | windows.GENERIC_READ
	}
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil || !allowsOthers(descriptor, forbidden) {
		return "", ""
	}
	grant := "F"
	if isDir(path) {
		grant = "(OI)(CI)F"
	}
	user, _ := currentUser()
	// The three are the groups in allowsOthers.
	return "is open to other users", fmt.Sprintf("icacls %%s /inheritance:r /remove:g *S-1-1-0 *S-1-5-11 *S-1-5-32-545 /grant:r '*%s:%s'", user, grant)
}

// allowsOthers reports whether a group that holds every user has any of rights.
func allowsOthers(descriptor *windows.SECURITY_DESCRIPTOR, rights windows.ACCESS_MASK) bool {
	list, _, _ := descriptor.DACL()
	if list == nil {
		return true // No list means no limit.
	}
	groups := []windows.WELL_KNOWN_SID_TYPE{windows.WinWorldSid, windows.WinAuthenticatedUserSid, windows.WinBuiltinUsersSid}
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if windows.GetAce(list, i, &entry) != nil || entry.Header.AceType != windows.ACCESS_ALLOWED_ACE_TYPE {
			continue
		}
		if entry.Mask&rights != 0 && slices.ContainsFunc(groups, (*windows.SID)(unsafe.Pointer(&entry.SidStart)).IsWellKnown) {
			return true
		}
	}
	return false
}
