"""Runs the binary on a pseudo-terminal, and keeps the picture that a person would see."""

import codecs
import fcntl
import os
import pty
import re
import select
import struct
import termios
import time
import unicodedata

from harness import HUNG_S, KEY, CrewTest

READING = "\x1b[?2004h"  # The line editor has the terminal, and asks for bracketed paste.
TOKEN = re.compile(r"\x1b\[([?\d;]*)([A-Za-z])|.", re.S)


class Picture:
    """Knows just the sequences that crew may send: any other fails the test."""

    def __init__(self, raw, columns, height):
        self.columns, self.height = columns, height
        self.rows, self.row, self.column = [[]], 0, 0
        for token in TOKEN.finditer(re.sub(r"\x1b(\[[?\d;]*)?\Z", "", raw)):
            if token[2]:
                self.obey(token[1], token[2])
            else:
                self.put(token[0])

    def obey(self, argument, command):
        if command == "A":
            self.row = max(self.row - int(argument), len(self.rows) - self.height, 0)
        elif command == "C":
            self.column += int(argument)
        elif command in "KJ" and not argument:
            del self.rows[self.row][self.column :]
            if command == "J":
                del self.rows[self.row + 1 :]
        else:
            assert argument + command in ("m", "1m", "2m", "33m", "?2004h", "?2004l"), (
                argument + command
            )

    def put(self, character):
        if character == "\r":
            self.column = 0
        elif character == "\n":
            self.row += 1
            if self.row == len(self.rows):
                self.rows.append([])
        elif unicodedata.combining(character):
            self.rows[self.row][self.column - 1] += character
        else:
            assert character == "\t" or unicodedata.category(character) != "Cc", repr(character)
            cells = (
                [character, ""] if unicodedata.east_asian_width(character) in "WF" else [character]
            )
            if self.column + len(cells) > self.columns:
                self.put("\r")
                self.put("\n")
            row = self.rows[self.row]
            row += " " * (self.column - len(row))
            row[self.column : self.column + len(cells)] = cells
            self.column += len(cells)

    @property
    def text(self):
        return "\n".join("".join(row).rstrip() for row in self.rows).rstrip()


class Console:
    def __init__(self, test, args, columns, height, **options):
        self.test, self.size, self.raw, self.heard = test, (columns, height), "", 0
        self.decoder = codecs.getincrementaldecoder("utf-8")()
        self.master, self.slave = pty.openpty()
        test.addCleanup(os.close, self.master)
        test.addCleanup(os.close, self.slave)
        os.set_blocking(self.master, False)
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", height, columns, 0, 0))
        self.modes = termios.tcgetattr(self.slave)
        # A session's leader takes the first terminal that it opens for its own.
        wrapper = ("sh", "-c", ': <>"$0"; exec "$@"', os.ttyname(self.slave))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.slave)
        self.child = test.start(*args, **({"wrapper": wrapper} | streams | options))

    def listen(self, seconds):
        if not select.select([self.master], [], [], seconds)[0]:
            return False
        self.raw += self.decoder.decode(os.read(self.master, 1 << 16))
        return True

    def until(self, condition, what):
        end = time.monotonic() + HUNG_S
        while not condition():
            if not self.listen(0.01) and (time.monotonic() > end or self.child.poll() is not None):
                assert self.listen(0) or condition(), f"no {what} in {self.raw[-2000:]!r}"

    def expect(self, text):
        """Waits for this text to follow the one that was expected before."""
        self.until(lambda: text in self.raw[self.heard :], repr(text))
        self.heard = self.raw.index(text, self.heard) + len(text)

    def shows(self, ending, column=None):
        """Waits until the picture ends with this text, and the cursor is in this column."""
        self.until(
            lambda: (now := self.picture).text.endswith(ending) and column in (None, now.column),
            f"picture that ends in {ending!r}, at {column},",
        )

    def type(self, keys):
        data = memoryview(keys.encode())
        while data:
            if select.select([], [self.master], [], 0.01)[1]:
                data = data[os.write(self.master, data[:4096]) :]
            self.listen(0)

    def answer(self, prompt, keys):
        self.expect(prompt)
        self.type(keys)

    @property
    def picture(self):
        return Picture(self.raw, *self.size)

    def finish(self, status=0):
        """Gives the last picture's text. The terminal must be as it was found."""
        self.until(lambda: self.child.poll() is not None, "exit")
        while self.listen(0):
            pass
        self.test.assertEqual(self.child.returncode, status, self.raw)
        self.test.assertEqual(termios.tcgetattr(self.slave), self.modes)
        self.test.assertEqual(self.raw.count("?2004h"), self.raw.count("?2004l"))
        self.test.assertNotIn(KEY, self.raw)
        self.test.assertNotRegex(self.raw, "Sanitizer|runtime error:")
        return self.picture.text


class ConsoleTest(CrewTest):
    def console(self, *args, columns=80, height=24, **options):
        return Console(self, args, columns, height, **options)
