#!/usr/bin/env python3
"""Packs a built cctx as a release archive, npm packages and a wheel, and lists the folder's checksums.

    python3 scripts/package.py --cctx target/release/cctx --target x86_64-unknown-linux-gnu --out dist

Run it once for each target. Without --cctx it only adds the installers and the checksums.
"""

import argparse
import base64
import gzip
import hashlib
import io
import json
import os
import re
import tarfile
import time
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
PACKAGING = REPOSITORY / "packaging"
CRATE = tomllib.loads((REPOSITORY / "Cargo.toml").read_text(encoding="utf-8"))["package"]
VERSION: str = CRATE["version"]
# Equal inputs give equal bytes. A zip file knows no time before 1980.
TIME = max(int(os.environ.get("SOURCE_DATE_EPOCH", 0)), 315_532_800)

GLIBC_VERSION = re.compile(rb"\0GLIBC_2\.(\d+)")


@dataclass(frozen=True)
class System:
    npm: str
    # GLIBC stands for the newest version that the program asks for.
    wheel: str


SYSTEMS = {
    "x86_64-unknown-linux-gnu": System("linux-x64", "manylinux_GLIBC_x86_64"),
    "aarch64-unknown-linux-gnu": System("linux-arm64", "manylinux_GLIBC_aarch64"),
    "x86_64-unknown-linux-musl": System("linux-x64", "manylinux_2_17_x86_64.musllinux_1_1_x86_64"),
    "aarch64-unknown-linux-musl": System("linux-arm64", "manylinux_2_17_aarch64.musllinux_1_1_aarch64"),
    "x86_64-apple-darwin": System("darwin-x64", "macosx_11_0_x86_64"),
    "aarch64-apple-darwin": System("darwin-arm64", "macosx_11_0_arm64"),
    "x86_64-pc-windows-msvc": System("win32-x64", "win_amd64"),
    "x86_64-pc-windows-gnu": System("win32-x64", "win_amd64"),
}

# A file's content, or the name of an earlier file that it is a hard link to.
Files = dict[str, bytes | str]


def mode(name: str) -> int:
    return 0o755 if Path(name).parent.name in ("bin", "scripts") else 0o644


def is_built_for(program: bytes, target: str) -> bool:
    """By the system and processor in the file's header, and on Linux by its C library."""
    is_arm = target.startswith("aarch64")
    if "windows" in target:
        header = int.from_bytes(program[0x3C:0x40], "little")
        return program.startswith(b"MZ") and program.startswith(b"PE\0\0\x64\x86", header)
    if "darwin" in target:
        return program.startswith(b"\xcf\xfa\xed\xfe" + (b"\x0c" if is_arm else b"\x07") + b"\0\0\x01")
    is_elf = program.startswith(b"\x7fELF") and program.startswith(b"\xb7\0" if is_arm else b"\x3e\0", 18)
    return is_elf and bool(GLIBC_VERSION.search(program)) == target.endswith("gnu")


def read(*names: str) -> dict[str, bytes]:
    return {name: (REPOSITORY / name).read_bytes() for name in names}


@dataclass
class Packer:
    program: bytes
    target: str
    out: Path
    level: int

    @property
    def is_windows(self) -> bool:
        return "windows" in self.target

    @property
    def file_name(self) -> str:
        return "cctx.exe" if self.is_windows else "cctx"

    def write_tar(self, name: str, folder: str, files: Files) -> None:
        with (
            gzip.GzipFile(self.out / name, "wb", self.level, mtime=TIME) as packed,
            tarfile.open(fileobj=packed, mode="w") as archive,
        ):
            for path, content in files.items():
                entry = tarfile.TarInfo(f"{folder}/{path}")
                entry.mode, entry.mtime = mode(path), TIME
                if isinstance(content, str):
                    entry.type, entry.linkname = tarfile.LNKTYPE, f"{folder}/{content}"
                    archive.addfile(entry)
                else:
                    entry.size = len(content)
                    archive.addfile(entry, io.BytesIO(content))

    def archive(self, man_pages: Path | None) -> None:
        files: Files = {f"bin/{self.file_name}": self.program}
        if self.is_windows:
            files["bin/pctx.exe"] = "bin/cctx.exe"
        else:
            files["bin/pctx"] = (PACKAGING / "pctx").read_bytes()
        files |= read("README.md", "CONTRIBUTING.md", "LICENSE")
        files |= read(*sorted(f"docs/{page.name}" for page in REPOSITORY.glob("docs/*")))
        for page in sorted(man_pages.iterdir()) if man_pages else []:
            files[f"share/man/man1/{page.name}"] = page.read_bytes()
        name = f"cctx-v{VERSION}-{self.target}"
        self.write_tar(f"{name}.tar.gz", name, files)

    def npm_package(self, name: str, fields: dict[str, object], files: Files) -> None:
        common = {"name": name, "version": VERSION, "description": CRATE["description"], "license": CRATE["license"]}
        manifest = json.dumps(common | fields, indent=2).encode()
        self.write_tar(f"{name}-{VERSION}.tgz", "package", {"package.json": manifest, **read("LICENSE"), **files})

    def npm(self) -> None:
        """One package that is the same everywhere, and one for this system that holds the program."""
        system = SYSTEMS[self.target].npm
        platform, processor = system.split("-")
        self.npm_package(
            f"cctx-{system}", {"os": [platform], "cpu": [processor]}, {f"bin/{self.file_name}": self.program}
        )
        # Windows needs the ending, and the other systems do not mind it.
        commands = {name: f"bin/{name}.exe" for name in ("cctx", "pctx")}
        fields: dict[str, object] = {
            "bin": commands,
            "scripts": {"postinstall": "node link.js"},
            "optionalDependencies": {f"cctx-{known.npm}": VERSION for known in SYSTEMS.values()},
        }
        placeholders = dict.fromkeys(commands.values(), (PACKAGING / "npm/placeholder").read_bytes())
        script = (PACKAGING / "npm/link.js").read_bytes()
        self.npm_package("cctx", fields, {"link.js": script, **placeholders, **read("README.md", "docs/usage.svg")})

    def wheel(self) -> None:
        """The program is one of the wheel's scripts, which an installer puts on PATH as it is."""
        glibc = max(map(int, GLIBC_VERSION.findall(self.program)), default=17)
        platforms = SYSTEMS[self.target].wheel.replace("GLIBC", f"2_{glibc}")
        name = f"cctx-{VERSION.replace('-', '')}"
        metadata = f"Metadata-Version: 2.4\nName: cctx\nVersion: {VERSION}\nSummary: {CRATE['description']}\n"
        metadata += f"License-Expression: {CRATE['license']}\nLicense-File: LICENSE\n"
        tags = "".join(f"Tag: py3-none-{platform}\n" for platform in platforms.split("."))
        files = {f"{name}.data/scripts/{self.file_name}": self.program}
        if self.is_windows:
            files["cctx_probe.py"] = (PACKAGING / "cctx_probe.py").read_bytes()
            files[f"{name}.dist-info/entry_points.txt"] = b"[console_scripts]\npctx = cctx_probe:main\n"
        else:
            files[f"{name}.data/scripts/pctx"] = (PACKAGING / "pctx").read_bytes()
        files[f"{name}.dist-info/licenses/LICENSE"] = (REPOSITORY / "LICENSE").read_bytes()
        files[f"{name}.dist-info/METADATA"] = metadata.encode()
        files[f"{name}.dist-info/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\n{tags}".encode()
        record = ""
        for path, content in files.items():
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
            record += f"{path},sha256={digest},{len(content)}\n"
        files[f"{name}.dist-info/RECORD"] = f"{record}{name}.dist-info/RECORD,,\n".encode()
        with zipfile.ZipFile(self.out / f"{name}-py3-none-{platforms}.whl", "w") as wheel:
            for path, content in files.items():
                entry = zipfile.ZipInfo(path, time.gmtime(TIME)[:6])
                entry.create_system, entry.external_attr = 3, (0o100000 | mode(path)) << 16
                wheel.writestr(entry, content, zipfile.ZIP_DEFLATED, self.level)


def finish(out: Path) -> None:
    """Adds the installers, with the release address if there is one, and the checksums."""
    address = f"{CRATE['repository']}/releases/latest/download" if "repository" in CRATE else ""
    for name in ("install.sh", "install.ps1"):
        script = (REPOSITORY / "scripts" / name).read_bytes()
        (out / name).write_bytes(script.replace(b"'' # the release address", f"'{address}'".encode()))
    files = sorted(file for file in out.iterdir() if file.is_file() and file.name != "SHA256SUMS")
    lines = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files]
    (out / "SHA256SUMS").write_bytes("".join(lines).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cctx", type=Path, help="the program, built from this checkout")
    parser.add_argument("--target", choices=SYSTEMS, metavar="TRIPLE", help=f"one of {', '.join(SYSTEMS)}")
    parser.add_argument("--out", type=Path, required=True, help="the release's folder")
    parser.add_argument("--man", type=Path, help="a folder that `cctx man` has filled")
    parser.add_argument("--level", type=int, choices=range(10), default=6, help="of compression (6)")
    given = parser.parse_args()
    if bool(given.cctx) != bool(given.target):
        parser.error("--cctx and --target go together")
    try:
        if given.cctx:
            packer = Packer(given.cctx.read_bytes(), given.target, given.out, given.level)
            if not is_built_for(packer.program, given.target):
                parser.error(f"{given.cctx} is not a program for {given.target}; name the target that it was built for")
            given.out.mkdir(parents=True, exist_ok=True)
            packer.archive(given.man)
            packer.npm()
            packer.wheel()
        elif not any(given.out.glob("cctx-v*.tar.gz")):
            parser.error(f"{given.out} holds no archive; pack one with --cctx and --target")
        finish(given.out)
    except OSError as error:
        parser.error(f"cannot use {error.filename or given.out}: {error.strerror}")


if __name__ == "__main__":
    main()
