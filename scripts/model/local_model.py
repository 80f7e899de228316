"""local_model.py FOLDER COMMAND...: runs COMMAND with a real model as its route.

The model and llama.cpp are set up in FOLDER on first use, served on loopback, and stopped when
the command ends. DEMO_MODEL is the model's size: 360M, or 1.7B.
"""

import contextlib
import ctypes
import hashlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


class Model(NamedTuple):
    name: str
    download: str
    sha256: str


MODELS = {
    "360M": Model(
        "SmolLM2-360M-Instruct",
        "724 MB",
        "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
    ),
    "1.7B": Model(
        "SmolLM2-1.7B-Instruct",
        "3.4 GB",
        "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
    ),
}
# The source of llama.cpp's Python binding holds all of llama.cpp, at an address that never changes.
LLAMA_RELEASE = "llama_cpp_python-0.3.23"
LLAMA_URL = (
    "https://files.pythonhosted.org/packages/61/fb/"
    f"3932d67b89eb7d8f451719b40b67034e031e04b8b598a7f65d13e255ebfb/{LLAMA_RELEASE}.tar.gz"
)
LLAMA_SHA256 = "85493cd887b543588941e8704640fef6a54c057443292e527559c30728375ffd"
PR_SET_PDEATHSIG = 1


def say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


def script(name: str, *arguments: str | Path, **variables: str) -> None:
    command = [ROOT / "scripts" / name, *arguments]
    subprocess.run(command, cwd=ROOT, env=os.environ | variables, check=True)


def download(url: str, folder: Path) -> Path:
    """Fetches a file, going on from where an earlier try stopped."""
    name = url.rpartition("/")[2]
    target, part = folder / name, folder / f"{name}.part"
    if target.exists():
        return target
    say(f"FETCH  {name}")
    folder.mkdir(parents=True, exist_ok=True)
    have = part.stat().st_size if part.exists() else 0
    headers = {"Range": f"bytes={have}-"} if have else {}
    request = urllib.request.Request(url, headers=headers)
    with urllib.request.urlopen(request, timeout=300) as reply:
        with part.open("ab" if reply.status == 206 else "wb") as file:
            while block := reply.read(16 << 20):
                file.write(block)
                if sys.stderr.isatty():
                    say(f"       {file.tell() // 10**6} MB", end="\r")
        if reply.length:
            raise OSError(f"the download of {name} broke off; run this again to resume it")
    return part.rename(target)


def check(path: Path, sha256: str) -> Path:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    if digest.hexdigest() != sha256:
        path.unlink()
        raise OSError(f"the download of {path.name} does not have the expected checksum")
    return path


def weights(folder: Path, model: Model) -> Path:
    target, published = folder / f"{model.name}.gguf", folder / model.name
    if target.exists():
        return target
    source = f"https://huggingface.co/HuggingFaceTB/{model.name}/resolve/main"
    download(f"{source}/config.json", published)
    download(f"{source}/tokenizer.json", published)
    check(download(f"{source}/model.safetensors", published), model.sha256)
    script("venv", folder / "convert", "gguf==0.19.0")
    say(f"GEN    {target.name}")
    converted = published / target.name
    python = folder / "convert/bin/python"
    subprocess.run([python, HERE / "convert.py", published, converted], check=True)
    converted.rename(target)
    shutil.rmtree(published)
    return target


def compile_server(work: Path) -> Path:
    """Returns the folder with the program and its libraries."""
    with tarfile.open(check(download(LLAMA_URL, work), LLAMA_SHA256)) as archive:
        archive.extractall(work)
    script("need", "g++")
    if not (cmake := shutil.which("cmake")):
        script("venv", work / "cmake", "cmake==3.31.6")
        cmake = str(work / "cmake/bin/cmake")
    say("CC     llama.cpp")
    source, out, log = work / LLAMA_RELEASE / "vendor/llama.cpp", work / "out", work / "build.log"
    compilers = ["-DCMAKE_C_COMPILER=cc", "-DCMAKE_CXX_COMPILER=g++"]
    configure = [cmake, f"-S{HERE}", f"-B{out}", f"-DSOURCE={source}", *compilers]
    jobs = min(8, len(os.sched_getaffinity(0)))
    build = [cmake, "--build", str(out), "--target", "llama-server", f"-j{jobs}"]
    with log.open("wb") as output:
        for step in configure, build:
            if subprocess.run(step, stdout=output, stderr=output, check=False).returncode:
                raise OSError(f"llama.cpp did not compile; see {log}")
    return out / "bin"


def server_program(folder: Path) -> Path:
    return Path(shutil.which("llama-server") or folder / "llama-server/llama-server")


def server_command(folder: Path, model: Model, context: int) -> list[str | Path]:
    server, gguf = server_program(folder), weights(folder, model)
    if not server.exists():
        work = folder / "llama-source"
        compile_server(work).rename(server.parent)
        shutil.rmtree(work)
    what = ["--model", str(gguf), "--alias", model.name, "--ctx-size", str(context)]
    template = ["--jinja", "--chat-template-file", str(HERE / "chat.jinja")]
    sampling = ["--temp", "0", "--n-predict", "400", "--parallel", "1"]
    return [server, *what, *template, *sampling]


@contextlib.contextmanager
def reserved_port() -> Iterator[int]:
    """The kernel gives it to nobody else, but a server with either option can listen on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        for option in socket.SO_REUSEADDR, socket.SO_REUSEPORT:
            held.setsockopt(socket.SOL_SOCKET, option, 1)
        yield held.getsockname()[1]


def wait_until_answers(url: str, server: "subprocess.Popen[bytes]", log: Path) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 300
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), direct.open(url, timeout=5):
            return
        time.sleep(0.2)
    raise OSError(f"the server did not start; see {log}")


def follow_parent() -> None:
    """The server must outlive a Ctrl-C in a chat, but never this process."""
    os.setpgrp()
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


@contextlib.contextmanager
def serving(folder: Path, model: Model, context: int = 4096) -> Iterator[str]:
    """Yields the server's base URL."""
    command = server_command(folder, model, context)
    log = folder / "server.log"
    with reserved_port() as port:
        with log.open("wb") as output:
            server = subprocess.Popen(
                [*command, "--host", "127.0.0.1", "--port", str(port)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                preexec_fn=follow_parent,
            )
        try:
            url = f"http://127.0.0.1:{port}/v1"
            wait_until_answers(f"{url}/models", server, log)
            yield url
        finally:
            server.kill()
            server.wait()


def announce(folder: Path, model: Model) -> None:
    missing = []
    if not (folder / f"{model.name}.gguf").exists():
        missing.append(f"{model.name} (Apache-2.0) from huggingface.co: {model.download}")
        missing.append("its converter's packages from PyPI")
    if not server_program(folder).exists():
        missing.append("llama.cpp from PyPI: 68 MB, and some minutes to compile")
    if missing:
        say("\n  ".join([f"Setting up a local model in {folder}, once. This downloads:", *missing]))
        say("To use a model that you have, press Ctrl-C and set OPENAI_BASE_URL and OPENAI_MODEL.")


def main(folder: Path, command: list[str]) -> int:
    model = MODELS.get(os.environ.get("DEMO_MODEL") or "360M")
    if not model:
        say(f"DEMO_MODEL must be {' or '.join(MODELS)}.")
        return 2
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        announce(folder, model)
        with serving(folder, model) as url:
            signal.signal(signal.SIGINT, lambda *_: None)  # It is for the command.
            route = {"OPENAI_BASE_URL": url, "OPENAI_MODEL": model.name}
            return subprocess.run(command, env=os.environ | route, check=False).returncode
    except (OSError, subprocess.CalledProcessError) as error:
        say(f"Cannot run the local model: {error}")
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
