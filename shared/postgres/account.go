package postgres

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"runtime"
	"strconv"
	"syscall"
)

// account is the user that PostgreSQL's programs run as. They refuse to run as
// root, so root borrows another user; everyone else stays who they are.
type account struct {
	borrowed *syscall.Credential
}

func chooseAccount(dataPath string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if runtime.GOOS != "linux" {
		return account{}, errors.New("PostgreSQL cannot run as root: run as another user, or set DATABASE_URL")
	}
	var data syscall.Stat_t
	if syscall.Stat(dataPath, &data) == nil && data.Uid != 0 {
		return account{&syscall.Credential{Uid: data.Uid, Gid: data.Gid}}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		if u, err := user.Lookup(name); err == nil {
			uid, uidErr := strconv.ParseUint(u.Uid, 10, 32)
			gid, gidErr := strconv.ParseUint(u.Gid, 10, 32)
			return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(uidErr, gidErr)
		}
	}
	return account{}, errors.New(`PostgreSQL cannot run as root, and there is no user "postgres" or "nobody" to run it as`)
}

// adopt gives the account a file or folder that we made, and opens it.
func (a account) adopt(path string) (*os.File, error) {
	if a.borrowed != nil {
		if err := os.Lchown(path, int(a.borrowed.Uid), int(a.borrowed.Gid)); err != nil {
			return nil, err
		}
	}
	return os.Open(path)
}

// command keeps our environment from the program: PG* variables would change
// its behaviour, and ours hold secrets.
func (a account) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	// In its own process group, a terminal's Ctrl-C does not reach it before we have drained.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.borrowed, Setpgid: true}
	return cmd
}

// commandIn is a command that works on the given data directory, which it
// inherits as descriptor 3.
func (a account) commandIn(data *os.File, program string, args ...string) *exec.Cmd {
	path := data.Name()
	if a.borrowed != nil {
		// The borrowed user may be barred from the folders above, /root for one.
		// Through the descriptor it reaches this folder and nothing else.
		path = "/proc/self/fd/3"
	}
	cmd := a.command(program, append([]string{"-D", path}, args...)...)
	cmd.ExtraFiles = []*os.File{data}
	return cmd
}
