"""Reads and writes the files of tests. A failure is a PermanentError that names the file."""

from pathlib import Path

from mailtable_core.errors import PermanentError

# A sample and its expected rows are held in memory.
MAX_TEST_FILE_BYTES = 256 * 1024**2


def read_test_file(directory: Path, name: str) -> bytes:
    path = directory / name
    try:
        if path.exists() and not path.is_file():
            raise PermanentError(f"Cannot read {name}: {path} is not a regular file.")
        if path.stat().st_size > MAX_TEST_FILE_BYTES:
            raise PermanentError(f"{name} is over {MAX_TEST_FILE_BYTES:,} bytes. Use fewer rows.")
        return path.read_bytes()
    except OSError as error:
        raise PermanentError(f"Cannot read {path}: {error.strerror}.") from None


def write_test_file(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise PermanentError(f"Cannot write {path}: {error.strerror}.") from None
