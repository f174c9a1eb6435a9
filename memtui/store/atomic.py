"""Write a file so that a reader, or a crash, sees all of the old content or all of the new."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from pathlib import Path

from memtui.errors import BadInput


def write(path: Path, data: bytes, *, mode: int | None = None) -> None:
    """Replace or create a file, through any symlink. It keeps its permissions; a new one gets `mode`."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".memtui-{os.urandom(6).hex()}.tmp")
    try:
        stage(temporary, data, target, mode)
        os.replace(temporary, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            os.unlink(temporary)
    sync_folder(target.parent)


def create(path: Path, data: bytes, *, mode: int) -> bool:
    """Make a whole new file, and its folders. Returns False, changing nothing, if the name is taken."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".memtui-{os.urandom(6).hex()}.tmp")
    try:
        stage(temporary, data, path, mode)
        os.link(temporary, path)  # unlike a rename, it never replaces
    except FileExistsError:
        return False
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            os.unlink(temporary)
    sync_folder(path.parent)
    return True


def stage(temporary: Path, data: bytes, target: Path, mode: int | None = None) -> None:
    """Put `data` safely on disk under a new name, with the permissions and owner that `target` has."""
    try:
        status = os.stat(target)
        mode = stat.S_IMODE(status.st_mode)
    except FileNotFoundError:
        status = None
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    descriptor = os.open(temporary, flags, 0o666 if mode is None else 0o600)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
    if status is not None and hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(temporary, status.st_uid, status.st_gid)
    if mode is not None:
        os.chmod(temporary, mode)


def make_private_dir(folder: Path) -> None:
    """Create a folder that only its owner can enter, or make an existing one so."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise BadInput(f"{folder}: cannot keep memtui's data here: {error.strerror}") from None


def sync_folder(folder: Path) -> None:
    """Make renames durable. Windows and some network file systems cannot, and do without."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
