"""local_model.py FOLDER COMMAND...: runs COMMAND with a real model as its route.

The model and llama.cpp are set up in FOLDER on first use, served on loopback, and stopped when
the command ends.
"""

import contextlib
import hashlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

NAME = "SmolLM2-1.7B-Instruct"
SOURCE = f"https://huggingface.co/HuggingFaceTB/{NAME}/resolve/main"
WEIGHTS_SHA256 = "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8"
LLAMA_CPP = "llama.cpp=9222"
LLAMA_BINDING = "llama-cpp-python[server]==0.3.16"


def say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


def script(name: str, *arguments: str | Path, **variables: str) -> None:
    command = [ROOT / "scripts" / name, *arguments]
    subprocess.run(command, cwd=ROOT, env=os.environ | variables, check=True)


def download(name: str, folder: Path) -> Path:
    """Fetches one of the model's files, going on from where an earlier try stopped."""
    target, part = folder / name, folder / f"{name}.part"
    if target.exists():
        return target
    say(f"FETCH  {name}")
    have = part.stat().st_size if part.exists() else 0
    headers = {"Range": f"bytes={have}-"} if have else {}
    request = urllib.request.Request(f"{SOURCE}/{name}", headers=headers)
    with urllib.request.urlopen(request, timeout=300) as reply:
        with part.open("ab" if reply.status == 206 else "wb") as file:
            while block := reply.read(16 << 20):
                file.write(block)
                if sys.stderr.isatty():
                    say(f"       {file.tell() // 10**6} MB", end="\r")
        if reply.length:
            raise OSError(f"the download of {name} broke off; run this again to resume it")
    return part.rename(target)


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def weights(folder: Path) -> Path:
    target, published = folder / f"{NAME}.gguf", folder / NAME
    if target.exists():
        return target
    published.mkdir(parents=True, exist_ok=True)
    download("config.json", published)
    download("tokenizer.json", published)
    if sha256(download("model.safetensors", published)) != WEIGHTS_SHA256:
        shutil.rmtree(published)
        raise OSError(f"the weights from {SOURCE} do not have the expected checksum")
    script("venv", folder / "convert", "gguf==0.19.0")
    say(f"GEN    {target.name}")
    converted = published / target.name
    python = folder / "convert/bin/python"
    subprocess.run([python, HERE / "convert.py", published, converted], check=True)
    converted.rename(target)
    shutil.rmtree(published)
    return target


def conda_client() -> str | None:
    return shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")


def conda(prefix: Path, *packages: str) -> None:
    """Makes an environment with these packages from conda-forge, once."""
    done, wanted = prefix / "installed", " ".join(packages)
    if done.exists() and done.read_text() == wanted:
        return
    if not (client := conda_client()):
        raise OSError(f"{wanted} comes from conda-forge: install micromamba")
    say(f"FETCH  {wanted}")
    where = ["--prefix", str(prefix), "--override-channels", "-c", "conda-forge"]
    subprocess.run([client, "create", "--quiet", "--yes", *where, *packages], check=True)
    done.write_text(wanted)


def server_command(folder: Path, context: int) -> list[str | Path]:
    """llama.cpp's own server if it can be had, since only that one parses tool calls."""
    server = Path(shutil.which("llama-server") or folder / "llama/bin/llama-server")
    if not server.exists() and conda_client():
        conda(folder / "llama", LLAMA_CPP + ("=cpu*" if sys.platform == "linux" else ""))
    if server.exists():
        template = ["--jinja", "--chat-template-file", str(HERE / "chat.jinja")]
        sampling = ["--temp", "0", "--n-predict", "400", "--parallel", "1"]
        return [server, "--alias", NAME, "--ctx-size", str(context), *template, *sampling]
    script("need", "g++")
    script(
        "venv",
        folder / "binding",
        LLAMA_BINDING,
        CC="cc",
        CXX="g++",
        CMAKE_ARGS="-DLLAVA_BUILD=OFF -DLLAMA_BUILD_COMMON=OFF",
        CMAKE_BUILD_PARALLEL_LEVEL=str(os.cpu_count()),
    )
    return [folder / "binding/bin/python", "-m", "llama_cpp.server", "--n_ctx", str(context)]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until_answers(url: str, server: "subprocess.Popen[bytes]", log: Path) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 300
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), direct.open(url, timeout=5):
            return
        time.sleep(0.2)
    raise OSError(f"the server did not start; see {log}")


@contextlib.contextmanager
def serving(command: list[str | Path], model: Path) -> Iterator[str]:
    """Yields the server's base URL."""
    port, log = free_port(), model.with_name("server.log")
    command = [*command, "--model", model, "--host", "127.0.0.1", "--port", str(port)]
    with log.open("wb") as output:
        server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        url = f"http://127.0.0.1:{port}/v1"
        wait_until_answers(f"{url}/models", server, log)
        yield url
    finally:
        server.kill()
        server.wait()


def announce(folder: Path) -> None:
    if (folder / f"{NAME}.gguf").exists():
        return
    say(f"Setting up a local model in {folder}, once. This downloads:")
    say(f"  {NAME} (Apache-2.0) from huggingface.co: 3.4 GB, kept as 1.8 GB")
    say("  its converter's packages from PyPI")
    if conda_client():
        say("  llama.cpp from conda-forge, unless llama-server is installed")
    else:
        say("  llama.cpp's Python binding from PyPI, which takes some minutes to compile")
    say("To use a model that you have, press Ctrl-C and set OPENAI_BASE_URL and OPENAI_MODEL.")


def main(folder: Path, command: list[str]) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        announce(folder)
        with serving(server_command(folder, 4096), weights(folder)) as url:
            route = {"OPENAI_BASE_URL": url, "OPENAI_MODEL": NAME}
            return subprocess.run(command, env=os.environ | route, check=False).returncode
    except (OSError, subprocess.CalledProcessError) as error:
        say(f"Cannot run the local model: {error}")
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
