"""Runs the unittest cases in FOLDER/test_*.py, one class to a process, several at once.

The tests mostly wait, so there are more workers than cores. A class shares its process, and so
its setUpClass; a slow class is best split in two.
"""

import argparse
import importlib
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import time
import traceback
import unittest
from collections import Counter
from pathlib import Path

CLEANUP_S = 30  # What a test that ran out of time has left to end its processes.


def flatten(suite):
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def discover(folder, words):
    """Returns the chosen tests by class, and a report for each file that does not load and each
    word that chooses nothing."""
    sys.path.insert(0, str(folder))
    classes, broken = {}, []
    for path in sorted(folder.glob("test_*.py")):
        try:
            suite = unittest.defaultTestLoader.loadTestsFromModule(
                importlib.import_module(path.stem)
            )
        except Exception:
            if not words or any(w.split(".")[0] in path.stem for w in words):
                broken.append(f"FAIL {path}\n{traceback.format_exc()}")
            continue
        for test in flatten(suite):
            if not words or any(word in test.id() for word in words):
                classes.setdefault(test.id().rpartition(".")[0], {})[test.id()] = test
    chosen = [name for tests in classes.values() for name in tests]
    for word in words:
        if not any(word in name for name in chosen):
            broken.append(f"FAIL no test's name holds {word}")
    return {name: list(tests.values()) for name, tests in classes.items()}, broken


class Result(unittest.TestResult):
    """Sends each outcome to the parent as it happens, so that a hang can be named."""

    def __init__(self, pipe, timeout):
        super().__init__()
        self.pipe, self.timeout = pipe, timeout
        signal.signal(signal.SIGALRM, self.give_up)

    def give_up(self, *_):
        """Fails the test where it stands, so that its cleanups still run."""
        raise AssertionError(f"still running after {self.timeout} s")

    def startTest(self, test):
        self.pipe.send(("started", test.id()))
        signal.alarm(self.timeout)

    def stopTest(self, test):
        signal.alarm(0)

    def addSuccess(self, test):
        self.pipe.send(("passed", test.id()))

    def addSkip(self, test, reason):
        self.pipe.send(("skipped", f"skip {test.id()}: {reason}"))

    def addError(self, test, err):
        self.pipe.send(("failed", f"FAIL {test.id()}\n{self._exc_info_to_string(err, test)}"))

    addFailure = addExpectedFailure = addError

    def addUnexpectedSuccess(self, test):
        self.pipe.send(("failed", f"FAIL {test.id()} is marked as an expected failure"))

    def addSubTest(self, test, subtest, err):
        if err:
            self.addError(subtest, err)


class Worker:
    def __init__(self, name, tests, timeout):
        context = multiprocessing.get_context("fork")
        self.name = self.doing = name
        self.timeout = timeout
        self.began = self.heard = time.monotonic()
        self.pipe, theirs = context.Pipe(duplex=False)
        self.process = context.Process(target=self.work, args=(tests, theirs))
        self.process.start()
        theirs.close()

    def work(self, tests, pipe):
        unittest.TestSuite(tests).run(Result(pipe, self.timeout))
        pipe.send(("finished", ""))

    def news(self):
        """Yields (outcome, text) for what has happened; "finished" comes last."""
        try:
            while self.pipe.poll():
                outcome, text = self.pipe.recv()
                self.heard = time.monotonic()
                if outcome == "started":
                    self.doing = text
                yield outcome, text
                if outcome == "finished":
                    return
            if time.monotonic() - self.heard < self.timeout + CLEANUP_S:
                return
            self.process.kill()
            yield "failed", f"FAIL {self.doing} was still running after {self.timeout} s"
        except EOFError:
            yield "failed", f"FAIL {self.doing} ended its process"
        yield "finished", ""


def run(classes, options):
    counts, running = Counter(), []
    waiting = sorted(classes.items(), key=lambda item: len(item[1]))
    while waiting or running:
        while waiting and len(running) < options.jobs:
            running.append(Worker(*waiting.pop(), options.timeout))
        multiprocessing.connection.wait([worker.pipe for worker in running], 1)
        for worker in list(running):
            for outcome, text in worker.news():
                counts[outcome] += 1
                if outcome == "failed" or (options.verbose and outcome in ("passed", "skipped")):
                    print(text, flush=True)
                if outcome == "finished":
                    running.remove(worker)
                    worker.pipe.close()
                    if options.verbose:
                        print(f"{time.monotonic() - worker.began:6.1f} s {worker.name}", flush=True)
    return counts


def default_signals():
    """Under nohup, or in a script's background, these come ignored, and every program that a test
    starts would inherit that. A handler is not inherited, and keeps the suite itself as deaf."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("words", nargs="*", help="run only file.Class.test that holds one of these")
    parser.add_argument("--jobs", type=int, default=2 * (os.cpu_count() or 1))
    parser.add_argument("--timeout", type=int, default=180, help="seconds for one test")
    parser.add_argument("--verbose", action="store_true", default=bool(os.environ.get("V")))
    options = parser.parse_args()
    os.environ.setdefault("CREW_BIN", str(Path(__file__).resolve().parent.parent / "crew"))

    default_signals()
    classes, broken = discover(options.folder.resolve(), options.words)
    for report in broken:
        print(report, flush=True)
    counts = run(classes, options)
    failed = counts["failed"] + len(broken)
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {failed} failed{skipped}")
    return 1 if failed or not classes else 0


if __name__ == "__main__":
    sys.exit(main())
