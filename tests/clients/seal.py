"""Runs a test where a client can reach nothing but loopback and sees none of the machine's settings. Linux only."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
from pathlib import Path

SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1
# What programs need of /etc to start at all. Copilot CLI wants certificates even for plain HTTP.
KEPT_OF_ETC = ["alternatives", "ld.so.cache", "os-release", "ssl/certs/ca-certificates.crt"]


def command() -> list[str]:
    """The prefix that starts a program in new namespaces. Everything in them ends when that program does."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    return ["unshare", *as_root, "--net", "--mount", "--uts", "--pid", "--kill-child", "--mount-proc"]


def enter(scratch: Path, home: Path, tools: dict[str, Path]) -> None:
    """Finishes the seal from inside the namespaces. Each of `tools` appears in `scratch` under its name."""
    if os.getpid() != 1:
        raise SystemExit("this is not inside the test's own namespaces")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    socket.sethostname("localhost")
    etc = scratch / "etc"
    (etc / "ssl/certs").mkdir(parents=True)
    for name in KEPT_OF_ETC:
        source = Path("/etc", name)
        if source.is_dir():
            shutil.copytree(source, etc / name, symlinks=True)
        elif source.exists():
            shutil.copy(source, etc / name)
    (etc / "passwd").write_text(f"root:x:0:0::{home}:/bin/bash\n")
    (etc / "group").write_text("root:x:0:\n")
    (etc / "hosts").write_text("127.0.0.1 localhost\n")
    (scratch / "tmp").mkdir()
    # They may be in /tmp, which is about to be covered.
    for name, source in tools.items():
        (scratch / name).mkdir() if source.is_dir() else (scratch / name).touch()
        mount("--bind", source, scratch / name)
    mount("--types", "tmpfs", "tmpfs", "/tmp")
    mount("--bind", etc, "/etc")


def mount(*arguments: str | Path) -> None:
    subprocess.run(["mount", "--no-mtab", *arguments], check=True)
