"""The checks must be able to fail. Each impostor runs crew and then breaks one promise."""

from calls import check_order, traced
from trial import CREW, Broken, Rows, Turn

FILE = '"$CREW_SESSIONS/s.json"'
FAILURE = """echo '{"result":"x","is_error":true,"error":"route"}'; exit 1"""
IMPOSTORS = {
    "no envelope": '"$@" >/dev/null',
    "the wrong status": '"$@"; exit 1',
    "the key was printed": '"$@"; echo "$OPENAI_API_KEY" >&2',
    "neither the old nor the new": f'"$@"; truncate -s -1 {FILE}',
    "acknowledged work was lost": '"$1" --no-save -- s Go.',
    "a failed turn changed the file": f'"$@" >/dev/null; {FAILURE}',
    "the tool ran twice": '"$1" --no-save -- s Go. >/dev/null; "$@"',
    "the tool ran unrecorded": '"$@"; : >"$CREW_SESSIONS/s.calls"',
    "a process was left running": '"$@"; sleep 99 >/dev/null 2>&1 &',
    "temporary files were left": f'"$@"; : >{FILE}.tmp',
    "the next run failed": '"$@"; mkdir "$CREW_SESSIONS/s.lock"',
}
ROW_IMPOSTORS = {
    "a row has no envelope": '"$@" | head -n 2',
    "a torn file": '"$@"; truncate -s -1 list.txt',
    "acknowledged work was lost": '"$@"; sed -i 2s/x/\\ / list.txt',
    "rows were paid for twice": '"$@"; rm "$CREW_SESSIONS"/runs/*',
}


def catch(complaint, action):
    try:
        action()
    except Broken as broken:
        if complaint in str(broken):
            return "caught"
        raise
    raise Broken(f"nobody noticed: {complaint}")


def unmask(work, complaint, script):
    with work() as trial:
        outcome = trial.run(program=("sh", "-c", script, "sh", CREW))
        return catch(complaint, lambda: trial.judge(outcome))


def without_sync(complaint, which):
    with Turn() as trial:
        calls = traced(trial)[1]
        del calls[[i for i, call in enumerate(calls) if call.name == "fsync"][which]]
        return catch(complaint, lambda: check_order(calls))


def impostors():
    yield from ((unmask, Turn, *impostor) for impostor in IMPOSTORS.items())
    yield from ((unmask, Rows, *impostor) for impostor in ROW_IMPOSTORS.items())
    yield without_sync, "renamed before it was synced", 0
    yield without_sync, "the answer came", 1
