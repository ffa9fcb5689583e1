package system

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// OwnConfinement returns this process's.
func OwnConfinement() (Confinement, error) { return confinementOf(os.Getpid()) }

// CheckPeer fails unless the process at the other end of a private socket has confinement c.
func (c Confinement) CheckPeer(conn net.Conn) error {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return err
	}
	var peer *unix.Ucred
	controlErr := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err := cmp.Or(controlErr, err); err != nil {
		return err
	}
	if !c.holds(int(peer.Pid)) {
		return ErrOtherConfinement
	}
	return nil
}

// CheckReach fails if a sandbox that no [Confinement] shows holds this process,
// and not process pid, which may be zero or gone. A process in a Landlock domain
// cannot inspect one outside it; see "Ptrace restrictions" in landlock(7).
func CheckReach(pid int) error {
	if _, err := os.Readlink(procPath(pid, "ns/mnt")); errors.Is(err, fs.ErrPermission) {
		return ErrOtherConfinement
	}
	return nil
}

// Witness returns a process with confinement c that this one did not start, or
// zero if there is none. It tries the last one first.
func (c Confinement) Witness(last int) int {
	if last != 0 && c.holds(last) {
		return last
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && c.holds(pid) && !isOurs(pid) {
			return pid
		}
	}
	return 0
}

func (c Confinement) holds(pid int) bool {
	other, err := confinementOf(pid)
	return err == nil && other.ID == c.ID
}

func isOurs(pid int) bool {
	for pid > 0 && pid != os.Getpid() {
		pid = readStatus(pid).parent()
	}
	return pid > 0
}

func confinementOf(pid int) (Confinement, error) {
	status := readStatus(pid)
	parts := []string{status["Uid"], status["Gid"], status["Groups"], status["CapEff"], status.filters(), securityLabel(pid)}
	for _, kind := range []string{"mnt", "user", "net", "pid", "ipc"} {
		namespace, err := os.Readlink(procPath(pid, "ns/"+kind))
		// A kernel may be built without any kind but the first.
		if err != nil && (kind == "mnt" || !errors.Is(err, fs.ErrNotExist)) {
			return Confinement{}, fmt.Errorf("cannot tell how this command is confined: %w", err)
		}
		parts = append(parts, namespace)
	}
	var root unix.Stat_t
	if err := unix.Stat(procPath(pid, "root"), &root); err != nil {
		return Confinement{}, fmt.Errorf("cannot tell this command's root directory: %w", err)
	}
	parts = append(parts, fmt.Sprint(root.Dev, root.Ino))

	// Linux shows how many filters a process has, and not what they allow. Only
	// processes that inherited theirs from one ancestor are known to have the same.
	first := readStatus(1)
	filtered := status.isFiltered() && status.filters() != first.filters()
	if filtered {
		parts = append(parts, strconv.Itoa(eldestAlike(pid, status)))
	}
	firstMount := firstMountID(1)
	ownMounts := firstMount != "" && firstMount != firstMountID(pid)
	return Confinement{ID: strings.Join(parts, "|"), Sandboxed: filtered || ownMounts}, nil
}

// eldestAlike returns the furthest ancestor of pid, or pid itself, that has the same filters.
func eldestAlike(pid int, status procStatus) int {
	for {
		parent := readStatus(status.parent())
		if parent.filters() != status.filters() {
			return pid
		}
		pid, status = status.parent(), parent
	}
}

// securityLabel is a process's AppArmor profile or SELinux context, if that restricts it.
func securityLabel(pid int) string {
	label, _ := os.ReadFile(procPath(pid, "attr/current"))
	if strings.Contains(string(label), "unconfined") {
		return ""
	}
	return strings.Trim(string(label), "\x00\n")
}

// firstMountID tells mount namespaces apart even for another user's process, whose
// ns directory is closed. A mount's id is unique in the system; see proc_pid_mountinfo(5).
func firstMountID(pid int) string {
	file, err := os.Open(procPath(pid, "mountinfo"))
	if err != nil {
		return ""
	}
	defer file.Close()
	id, _ := bufio.NewReaderSize(file, 16).ReadString(' ')
	return id
}

// A procStatus holds the fields of proc_pid_status(5). It is empty if there is no such process.
type procStatus map[string]string

func readStatus(pid int) procStatus {
	text, _ := os.ReadFile(procPath(pid, "status"))
	status := procStatus{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(line, ":")
		status[name] = strings.TrimSpace(value)
	}
	return status
}

func (s procStatus) parent() int {
	pid, _ := strconv.Atoi(s["PPid"])
	return pid
}

// isFiltered also counts no_new_privs, which is all that shows of Landlock.
func (s procStatus) isFiltered() bool { return s["NoNewPrivs"] == "1" || s["Seccomp"] == "2" }

func (s procStatus) filters() string {
	return s["NoNewPrivs"] + "," + s["Seccomp"] + "," + s["Seccomp_filters"]
}

func procPath(pid int, file string) string { return "/proc/" + strconv.Itoa(pid) + "/" + file }
