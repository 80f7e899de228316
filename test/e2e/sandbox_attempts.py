"""Run inside the sandbox by test_sandbox.py: tries each thing that docs/security.md speaks of, on
files, listeners and a process that the test made, and prints "ok" or the error for each."""

import ctypes
import errno
import fcntl
import json
import os
import platform
import resource
import socket
import stat
import struct
import sys

outside, victim, tcp_port, udp_port = sys.argv[1], *map(int, sys.argv[2:])
libc = ctypes.CDLL(None, use_errno=True)
AT_FDCWD = -100
GET_FLAGS, SET_FLAGS = 0x80086601, 0x40086602
# Calls that the C library does not wrap, by their numbers on x86-64 and on later processors.
NUMBERS = {
    "keyctl": (250, 219),
    "bpf": (321, 280),
    "perf": (298, 241),
    "seccomp": (317, 277),
    "ioprio_set": (251, 30),
    "ptrace": (101, 117),
}


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def syscall(number, *args):
    if number in NUMBERS:
        number = NUMBERS[number][platform.machine() != "x86_64"]
    return checked(libc.syscall(number, *(ctypes.c_long(a) if type(a) is int else a for a in args)))


def out(name):
    """Each attempt has a file of its own."""
    return f"{outside}/{name}"


def through_link(name):
    os.symlink(out(name), f"{os.environ['TMPDIR']}/{name}")
    return f"{os.environ['TMPDIR']}/{name}"


def own(name):
    path = f"{os.environ['TMPDIR']}/{name}"
    open(path, "w").close()
    return path


def reading(name):
    return os.open(f"{outside}/readable/{name}", os.O_RDONLY)


def chattr():
    fd = reading("chattr")
    fcntl.ioctl(fd, SET_FLAGS, fcntl.ioctl(fd, GET_FLAGS, bytes(8)))


def datagram_pair():
    socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", out("datagrams"))


def shared_memory():
    libc.shmctl(checked(libc.shmget(0, 4096, 0o600)), 0, None)


def message_queue():
    name = b"/crew-test-%d" % os.getpid()
    checked(libc.mq_open(name, os.O_CREAT | os.O_RDWR, 0o600, None))
    libc.mq_unlink(name)


def own_metadata():
    path = own("metadata")
    os.chmod(path, 0o600)
    os.chmod(os.open(path, os.O_RDONLY), 0o640)
    os.chmod("metadata", 0o641, dir_fd=os.open(os.environ["TMPDIR"], os.O_RDONLY))
    os.chown(path, os.getuid(), -1)
    os.truncate(path, 7)
    os.utime(path, ns=(1, 2_000_000_003))
    os.utime(through_link("own-link"), (5, 6), follow_symlinks=False)
    seen = os.stat(path)
    assert (stat.S_IMODE(seen.st_mode), seen.st_size, seen.st_mtime_ns) == (0o641, 7, 2_000_000_003)
    assert os.lstat(f"{os.environ['TMPDIR']}/own-link").st_mtime == 6


def own_process():
    os.nice(1)
    os.setpriority(os.PRIO_PROCESS, os.getpid(), 19)
    os.sched_setaffinity(os.getpid(), os.sched_getaffinity(0))
    resource.prlimit(os.getpid(), resource.RLIMIT_CORE, (0, 0))
    assert os.getpriority(os.PRIO_PROCESS, 0) == 19


TRUNCATING = struct.pack("QQQ", os.O_RDONLY | os.O_TRUNC, 0, 0)
ATTEMPTS = {
    "own": {
        "metadata": own_metadata,
        "process": own_process,
        "null": lambda: open("/dev/null", "w"),
        "stream pair": socket.socketpair,
        "allowed read": lambda: reading("chattr"),
    },
    "read": {
        "file": lambda: open(out("read")),
        "folder": lambda: os.listdir(outside),
        "link": lambda: open(through_link("read")),
        "proc": lambda: open(f"/proc/self/root{outside}/read"),
    },
    "workdir": {
        "create": lambda: open("made", "w"),
        "chmod": lambda: os.chmod(".", 0o750),
    },
    "net": {
        "tcp": lambda: socket.create_connection(("127.0.0.1", tcp_port)),
        "udp": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", udp_port)),
    },
    "signal": {"kill": lambda: os.kill(victim, 0)},
    "never": {
        "create": lambda: open(out("made"), "w"),
        "append": lambda: open(out("append"), "a"),
        "write by link": lambda: open(through_link("linked"), "w"),
        "mkdir": lambda: os.mkdir(out("folder")),
        "unlink": lambda: os.unlink(out("unlink")),
        "rename": lambda: os.rename(out("rename"), own("rename")),
        "hard link": lambda: os.link(out("readable/hard"), own("hard") + "2"),
        "truncate": lambda: os.truncate(out("truncate"), 0),
        "O_TRUNC": lambda: os.open(out("readable/trunc"), os.O_RDONLY | os.O_TRUNC),
        "O_TRUNC, mode 3": lambda: os.open(out("readable/trunc"), 3 | os.O_TRUNC),
        "openat2": lambda: syscall(437, AT_FDCWD, out("readable/trunc").encode(), TRUNCATING, 24),
        "chmod": lambda: os.chmod(out("chmod"), 0o777),
        "chmod by link": lambda: os.chmod(through_link("chmod"), 0o777),
        "fchmod": lambda: os.chmod(reading("fchmod"), 0o777),
        "chmod by proc": lambda: os.chmod(f"/proc/self/fd/{reading('fchmod')}", 0o777),
        "chown": lambda: os.chown(out("chmod"), os.getuid(), os.getgid()),
        "utime": lambda: os.utime(out("chmod"), (1, 1)),
        "futimens": lambda: os.utime(reading("fchmod")),
        "unix": lambda: socket.socket(socket.AF_UNIX).connect(out("listener")),
        "datagram pair": datagram_pair,
        "netlink": lambda: socket.socket(socket.AF_NETLINK, socket.SOCK_RAW),
        "environ": lambda: open(f"/proc/{victim}/environ").read(),
        "prlimit": lambda: resource.prlimit(victim, resource.RLIMIT_CORE, (0, 0)),
        "priority": lambda: os.setpriority(os.PRIO_PROCESS, victim, 19),
        "group priority": lambda: os.setpriority(os.PRIO_PGRP, victim, 19),
        "io priority": lambda: syscall("ioprio_set", 1, victim, 3 << 13),
        "affinity": lambda: os.sched_setaffinity(victim, os.sched_getaffinity(0)),
        "shared memory": shared_memory,
        "message queue": message_queue,
    },
    # A machine may refuse these by itself, so only the sandbox's own error shows that it did.
    "ENOTSUP": {"xattr": lambda: os.setxattr(out("chmod"), "user.x", b"x")},
    "ENOTTY": {"chattr": chattr},
    "ENOSYS": {"setxattrat": lambda: syscall(463, -1, 0, 0, 0, 0, 0)},
    "EBUSY": {"listener": lambda: syscall("seccomp", 1, 8, 0)},
    "EACCES": {"mknod": lambda: os.mknod(own("node") + "2", stat.S_IFCHR, os.makedev(1, 3))},
    "EPERM": {
        "io_uring": lambda: syscall(425, 0, 0),
        "keyctl": lambda: syscall("keyctl", -1),
        "bpf": lambda: syscall("bpf", -1, 0, 0),
        "perf": lambda: syscall("perf", 0, 0, -1, -1, 0),
        "ptrace": lambda: syscall("ptrace", 0x4206, victim, 0, 0),
        "mount": lambda: checked(libc.mount(b"", outside.encode(), b"no-such-kind", 0, None)),
        "fchmodat2": lambda: syscall(452, AT_FDCWD, out("chmod").encode(), 0o777, 0),
    },
}


def outcome(attempt):
    try:
        attempt()
    except OSError as error:
        return errno.errorcode[error.errno].replace("EOPNOTSUPP", "ENOTSUP")
    return "ok"


print(json.dumps({kind: {n: outcome(a) for n, a in of.items()} for kind, of in ATTEMPTS.items()}))
