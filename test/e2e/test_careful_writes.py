"""A write changes only what it was asked to."""

import fcntl
import gzip
import os
import struct

from harness import KEY, call, can_unshare, say, shell, wait_for
from test_files import GUESSED, FileTest, edit, read, write
from tooling import FILE_TOOLS, ROOT_ONLY

ACL = "system.posix_acl_access"
# Tag, permissions and id: the owner, one more user, the group, the mask, and others.
ENTRIES = [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
ONE_MORE_USER = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e) for e in ENTRIES)


class Turns(FileTest):
    def test_processes_that_change_one_file_lose_nothing(self):
        def model(request):
            if request.said("result"):
                return say(request.said("result")[-1])
            n = int(request.said("user")[-1])
            if n % 2:
                return call("write_file", path="list", content=f"{n}+\n", append=True)
            return edit("list", f"<{n}>", f"{n}+")

        path = self.write("list", "".join(f"<{n}>\n" for n in range(0, 12, 2)))
        self.serve(model)
        with path.open() as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            crews = [self.start("--no-save", *FILE_TOOLS, "--", "", n) for n in range(12)]
            wait_for(lambda: len(self.requests) == 12)
        for crew in crews:
            self.assertRegex(self.finish(crew).result, "^(Edited|Appended)")
        self.assertCountEqual(path.read_text().split(), [f"{n}+" for n in range(12)])

    def test_a_lock_that_is_never_let_go_is_named(self):
        with self.write("f", "old").open() as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            [seen] = self.use(write("f"), options=("--tool-timeout", 2))
            self.assertEqual(held.read(), "old")
        self.assertRegex(seen, "keeps it locked|timed out")


class Attributes(FileTest):
    def set_attribute(self, path, name, value):
        try:
            os.setxattr(path, name, value)
        except OSError:
            self.skipTest(f"this file system has no {name}")

    def test_extended_attributes_stay_and_none_is_inherited(self):
        shared, private = self.write("shared", "a"), self.write("private", "a")
        self.set_attribute(shared, ACL, ONE_MORE_USER)
        self.set_attribute(shared, "user.origin", b"scanner")
        self.set_attribute(self.work, "system.posix_acl_default", ONE_MORE_USER)
        self.use(edit("shared", "a", "b"), write("private", "b"))
        self.assertEqual((shared.read_text(), private.read_text()), ("b", "b"))
        self.assertEqual(os.getxattr(shared, ACL), ONE_MORE_USER)
        self.assertEqual(os.getxattr(shared, "user.origin"), b"scanner")
        self.assertNotIn(ACL, os.listxattr(private))

    def test_all_the_names_of_a_file_get_the_new_text(self):
        os.link(self.write("one", "short"), self.work / "two")
        seen = self.use(write("one", "much longer"), read("two"), write("one", "x"), read("two"))
        self.assertEqual(seen[1::2], ["much longer", "x"])

    def test_a_file_in_a_closed_folder_is_written_in_place(self):
        path = self.write("etc/conf", "old text")
        self.become_ordinary()
        path.parent.chmod(0o555)
        self.addCleanup(path.parent.chmod, 0o755)
        self.use(write("etc/conf"))
        self.assertEqual(path.read_text(), "new")

    @ROOT_ONLY
    def test_a_file_of_another_user_stays_theirs(self):
        self.become_ordinary()
        path = self.write("theirs", "old")
        path.chmod(0o666)
        self.use(write("theirs"))
        self.assertEqual((path.read_text(), path.stat().st_uid), ("new", 0))
        self.assertEqual(os.listdir(self.work), ["theirs"])

    def test_a_file_that_is_mounted_alone_is_written_in_place(self):
        outside = self.write("../outside", "old")
        self.write("f", "")
        mount = ["unshare", "-rm", "sh", "-c", f'mount --bind {outside} {self.work}/f && exec "$@"']
        if not can_unshare(*mount, "-", "true"):
            self.skipTest("this user cannot mount")
        self.results([edit("f", "old", "newer")], *FILE_TOOLS, wrapper=[*mount, "-"])
        self.assertEqual((outside.read_text(), os.listdir(self.work)), ("newer", ["f"]))


class Styles(FileTest):
    def test_rewriting_and_appending_keep_the_style(self):
        styles = [
            ("", "cp1252", "\r\n"),
            ("\ufeff", "utf-8", "\r"),
            ("\ufeff", "utf-16-be", "\r\n"),
        ]
        for mark, encoding, end in styles:
            with self.subTest(encoding):
                path = self.write("f", f"{mark}né{end}old{end}".encode(encoding))
                self.use(
                    write("f", "né\n€5\n"), call("write_file", path="f", text="où\n", mode="a")
                )
                expected = f"{mark}né{end}€5{end}où{end}".encode(encoding)
                self.assertEqual(path.read_bytes(), expected)

    def test_unchanged_lines_keep_their_bytes(self):
        chinese = "丂会议".encode("gbk")
        path = self.write("f", b"a\n\r\n" + chinese + b"\r\n\nx\ry\nb\r\n")
        [seen] = self.use(read("f"))
        self.assertTrue(seen.endswith(GUESSED))
        self.use(write("f", seen.replace("a\n", "c\n", 1)))
        self.assertEqual(path.read_bytes(), b"c\n\r\n" + chinese + b"\r\n\nx\ry\nb\r\n")

    def test_only_plain_changes_the_style(self):
        path = self.write("f", b"caf\xe9\r\n")
        text = "café\n茶\n"
        refusal, _ = self.use(
            write("f", text), call("write_file", path="f", content=text, plain=True)
        )
        self.assertRegex(refusal, "f is unchanged.*U\\+8336.*plain")
        self.assertEqual(path.read_bytes(), text.encode())

    def test_a_gzip_file_is_not_replaced_by_its_text(self):
        path = self.write("log.gz", gzip.compress(b"old"))
        for seen in self.use(write("log.gz"), edit("log.gz", "old", "new")):
            self.assertIn("can only be read", seen)
        self.assertEqual(gzip.decompress(path.read_bytes()), b"old")


class Keys(FileTest):
    def test_a_masked_line_keeps_its_key(self):
        path = self.write("env", f"A=1\r\nK={KEY}\r\n")
        self.use(write("env", "K=[key]\nA=2\nx[key]\n"), edit("env", "[key]\nA=2", "[key]\nA=3"))
        self.assertEqual(path.read_bytes().decode(), f"K={KEY}\r\nA=3\r\nx[key]\r\n")

    def test_a_mask_is_never_written_over_a_key(self):
        path = self.write("env", f"K={KEY}\n")
        calls = [
            write("env", 'K="[key]"\n'),
            edit("env", "K=[key]", "L=[key]"),
            shell("cat > env <<E\nK=[key]\nE"),
            shell("echo 'K=[key]' | tee ./env"),
            shell("echo 'K=[key]' > n; mv -f n env"),
            shell("cp new/env ."),
        ]
        self.write("new/env", "K=[key]\n")
        for seen in self.results(calls, "--tools", "write_file,edit_file,run_shell"):
            self.assertIn("would be written over it", seen)
        self.assertEqual(path.read_text(), f"K={KEY}\n")
        self.results([shell("sed s/K/L/ env > n; mv n env")])
        self.assertEqual(path.read_text(), f"L={KEY}\n")
        self.use(write("env", "K=\n"))
        self.assertEqual(path.read_text(), "K=\n")

    def test_a_stand_in_for_a_key_is_an_ordinary_word(self):
        for word in ("lm-studio", "not-needed", "sk-no-key-required", "Placeholder"):
            env = {"OPENAI_API_KEY": word, "MODELS": f"/opt/{word}"}
            self.assertEqual(self.results([shell("echo $MODELS")], env=env), [f"/opt/{word}\n"])

    def test_no_key_costs_a_command_its_path(self):
        env = {"OPENAI_API_KEY": "workshop7", "PATH": "/opt/workshop7:/usr/bin:/bin"}
        self.assertEqual(
            self.results([shell("echo $PATH")], env=env), ["/opt/[key]:/usr/bin:/bin\n"]
        )


class LongFiles(FileTest):
    def test_a_character_at_the_end_of_what_is_looked_at_does_not_change_the_encoding(self):
        path = self.write("log", "a" * (2 * 2**20 - 1) + "é\n")
        self.use(call("write_file", path="log", content="ü", append=True))
        self.assertEqual(path.read_bytes()[-5:], "é\nü".encode())
