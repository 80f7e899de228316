"""Runs crew once for each fault that can befall it, and checks its promises after every one.

docs/testing.md says what the faults and the promises are.
"""

import argparse
import multiprocessing
import os
import random
import sys
import tempfile
import time
import traceback
from collections import Counter

import calls
import cuts
import impostors
import pressure

from trial import Broken, outlast_orphans

BUSY = 2 * os.cpu_count()
WAITING = 24 * os.cpu_count()  # For trials that mostly sleep, before a retry or a deadline.
SHOWN = 8


def campaigns(keys):
    """Each is a word to choose it by, a title, trials as (function, arguments...), and workers."""
    return [
        ("impostors", "Impostors that break a promise", impostors.impostors(), 12),
        ("allocation", "The Nth allocation fails", calls.failing_allocations(), BUSY),
        ("once", "The Nth system call fails", calls.failing_calls(lasting=False), BUSY),
        ("lasting", "It fails, and goes on failing", calls.failing_calls(lasting=True), BUSY),
        ("kill", "SIGKILL at the Nth system call", calls.kills(), BUSY),
        ("term", "SIGTERM at the Nth system call", calls.terminations(), BUSY),
        ("disk", "A file system with N pages or inodes left", pressure.full_disks(), BUSY),
        (
            "cut",
            "The connection is cut at byte N",
            cuts.each_byte(cuts.cut, cuts.CUT, keys),
            WAITING,
        ),
        ("stall", "It stalls at byte N", cuts.each_byte(cuts.stall, cuts.STALLED, keys), WAITING),
        (
            "crowd",
            "200 turns at once, on 1 session and on 200",
            [(pressure.crowd, 1), (pressure.crowd, 200)],
            1,
        ),
        ("limit", "Input past a limit, in 128 MiB of address space", pressure.limits(), BUSY),
    ]


def attempt(trial):
    """Gives how it ended (None if the fault never struck), and a report if a promise broke."""
    function, *arguments = trial
    try:
        return function(*arguments), None
    except Exception as error:
        outlast_orphans()
        words = " ".join(f"{getattr(word, '__name__', word)!s:.40}" for word in trial)
        return "BROKEN", f"{words}: {error if type(error) is Broken else traceback.format_exc()}"


def conduct(word, trials, at_once):
    prepare = pressure.enter_namespace if word == "disk" else None
    endings = Counter()
    with multiprocessing.get_context("fork").Pool(min(at_once, len(trials)), prepare) as pool:
        for ending, report in pool.imap_unordered(attempt, trials):
            endings[ending] += 1
            if report and endings[ending] <= SHOWN:
                print("FAIL", report, file=sys.stderr, flush=True)
    del endings[None]
    return endings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only these campaigns")
    parser.add_argument("--sample", type=int, help="try only so many faults of each kind")
    parser.add_argument("--seed", type=int, default=1, help="of the sample")
    options = parser.parse_args()
    total, began = Counter(), time.monotonic()
    with tempfile.TemporaryDirectory(prefix="crew-torture-") as keys:
        known = [word for word, *_ in campaigns(keys)]
        if unknown := set(options.words) - set(known):
            parser.error(f"{unknown.pop()} is none of: {', '.join(known)}")
        print("| Fault | Trials | How they ended |\n|---|--:|---|", flush=True)
        for word, title, trials, at_once in campaigns(keys):
            if options.words and word not in options.words:
                continue
            trials = list(trials)
            if options.sample and options.sample < len(trials):
                trials = random.Random(options.seed).sample(trials, options.sample)
            endings = conduct(word, trials, at_once)
            if not endings and word != "disk":
                sys.exit(f"No fault struck in: {title}")
            told = ", ".join(f"{count:,} {ending}" for ending, count in endings.most_common())
            told = told or "skipped: this system does not let a user mount a tmpfs"
            print(f"| {title} | {endings.total():,} | {told} |", flush=True)
            total += endings
    seconds = time.monotonic() - began
    print(f"\n{total.total():,} trials in {seconds:.0f} s; {total['BROKEN']} broke a promise.")
    return 1 if total["BROKEN"] or not total else 0


if __name__ == "__main__":
    sys.exit(main())
