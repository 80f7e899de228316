"""Faults at each system call of the real binary and its children, and at each allocation."""

import bisect
import errno
import functools
import re
import signal
import subprocess
from collections import Counter, namedtuple

from trial import CREW, ROOT, WORKS, CrewRun, Remembering, Rows, demand, has_given_up

SABOTEUR = str(ROOT / "build/release/rig/torture/saboteur")
STARVED = str(ROOT / "build/sanitized/starved")
KILLED = 200 + signal.SIGKILL

# The error that each call is given. One that is not here is never made to fail.
ERRORS = {
    errno.EIO: "read readv pread64 fsync fdatasync sync_file_range fstat stat lstat newfstatat "
    "statx access faccessat ftruncate unlink unlinkat rename renameat renameat2 readlink "
    "readlinkat fchmod fchown flistxattr fremovexattr fchdir getdents64",
    errno.ENOSPC: "write writev sendfile mkdir mkdirat",
    errno.EMFILE: "open openat openat2 socket socketpair pipe2 fcntl",
    errno.ENOMEM: "mmap mremap mprotect getcwd execve",
    errno.EAGAIN: "fork clone",
    errno.ENOBUFS: "sendmsg sendto",
    errno.ENOLCK: "flock",
    errno.ENOSYS: "getrandom close_range",
    errno.ECONNRESET: "connect recvfrom getsockopt setsockopt",
}
ERROR_OF = {call: error for error, calls in ERRORS.items() for call in calls.split()}

Call = namedtuple("Call", "process name argument result harmed")


def numbers_of_calls():
    command = "cc -E -dM -include sys/syscall.h -x c /dev/null".split()
    macros = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return {name: int(number) for name, number in re.findall(r"__NR_(\w+) (\d+)", macros)}


NUMBERS = numbers_of_calls()
NAMES = {number: name for name, number in NUMBERS.items()}


def traced(trial, process=-1, name="read", first=0, last=0, harm="fail", number=0):
    """Runs the work under saboteur.c. Gives its outcome and its calls."""
    log = trial.folder / "calls"
    plan = (log, process, NUMBERS[name], first, last, harm, int(number))
    outcome = trial.run(program=(SABOTEUR, *map(str, plan), CREW))
    rows = (map(int, line.split()) for line in log.read_text().splitlines())
    return outcome, [Call(process, NAMES.get(call), *rest) for process, call, *rest in rows]


@functools.cache
def census(work):
    """Each call of an undisturbed run, with its number among that process's calls of that name."""
    with work() as trial:
        outcome, calls = traced(trial)
        demand(outcome.status == 0, f"it fails with no fault: {outcome}")
        demand((trial.folder / "ran").read_text(), "no tool ran")
        check_order(calls)
        trial.judge(outcome)
    seen, numbered = Counter(), []
    for call in calls:
        if call.name:
            seen[call.process, call.name] += 1
            numbered.append((call, seen[call.process, call.name]))
    return numbered


def check_order(calls):
    """A power cut keeps only what was synced: write, sync, rename, sync, and then the answer."""
    state, writer = "unwritten", next((c.process for c in calls if "rename" in c.name), 0)
    for process, name, fd, result, _ in calls:
        if (process, name, fd) == (0, "write", 1):
            demand(state == "durable", f"the answer came when the file was only {state}")
        elif process != writer or result < 0:
            continue
        elif name == "write" and state not in ("renamed", "durable"):
            state, draft = "written", fd
        elif name == "fsync" and state == "written" and fd == draft:
            state = "synced"
        elif "rename" in name:
            demand(state == "synced", "a file was renamed before it was synced")
            state = "renamed"
        elif name == "fsync" and state == "renamed":
            state = "durable"


def fail_call(work, process, name, first, last):
    with work() as trial:
        outcome, calls = traced(trial, process, name, first, last, "fail", ERROR_OF[name])
        failed = [call[:3] for call in calls if call.harmed]
        gagged = (0, "write", 1) in failed
        demand(not gagged or outcome.status > 0, "it printed nothing, yet reported success")
        gagged = gagged or (0, "write", 2) in failed
        if outcome.status == 0 and not has_given_up(outcome):
            check_order(calls)
        # Without these, a draft cannot be removed, or cannot be told from another turn's.
        helpless = re.search("unlink|flock|stat", name)
        ending = trial.judge(outcome, silenced=gagged, may_leave=bool(helpless))
        return ending if failed else None


def signal_at_call(work, process, name, number, harm, signal_number):
    with work() as trial:
        outcome, calls = traced(trial, process, name, number, number, harm, signal_number)
        killed = outcome.status == KILLED
        # A task's file is written by a child, and an interruption kills that.
        abrupt = signal_number == signal.SIGKILL or issubclass(work, CrewRun)
        ending = trial.judge(outcome, silenced=killed, may_leave=abrupt)
        return ("killed" if killed else ending) if any(call.harmed for call in calls) else None


def starved(trial, number):
    log = trial.folder / "refused"
    env = {"STARVE_FROM": str(number), "STARVE_LOG": str(log), "ASAN_OPTIONS": "detect_leaks=0"}
    return trial.run(program=(STARVED,), env=env), log.exists()


def fail_allocation(work, number):
    with work() as trial:
        outcome, refused = starved(trial, number)
        # One row may end the process, and with it the child that writes for another. A memory's
        # lock stays for the next writer.
        ending = trial.judge(outcome, may_leave=work in (Rows, Remembering))
        return ending if refused else None


def allocations(work):
    def is_past_the_last(number):
        with work() as trial:
            return not starved(trial, number)[1]

    return bisect.bisect(range(1, 1 << 14), False, key=is_past_the_last)


def each_call():
    return ((work, call, number) for work in WORKS for call, number in census(work))


def failing_calls(lasting):
    for work, (process, name, *_), number in each_call():
        if name in ERROR_OF:
            yield fail_call, work, process, name, number, 1 << 30 if lasting else number


def kills():
    for work, (process, name, *_), number in each_call():
        yield signal_at_call, work, process, name, number, "signal", signal.SIGKILL
        if process:
            yield signal_at_call, work, process, name, number, "self", signal.SIGKILL


def terminations():
    """From the moment that the handler is in place."""
    catching = set()
    for work, (process, name, argument, *_), number in each_call():
        if (name, argument) == ("rt_sigaction", signal.SIGTERM):
            catching.add(work)
        if work in catching:
            yield signal_at_call, work, process, name, number, "signal", signal.SIGTERM


def failing_allocations():
    for work in WORKS:
        for number in range(1, allocations(work) + 1):
            yield fail_allocation, work, number
