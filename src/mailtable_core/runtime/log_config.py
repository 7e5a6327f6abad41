"""JSON logging. Third-party exceptions are logged with type and stack, never with their text."""

import asyncio
import json
import logging
import traceback
from datetime import UTC, datetime
from typing import TextIO

from mailtable_core.errors import MailtableError

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message"}
_encode_json = json.JSONEncoder(default=str).encode


def describe_error(error: BaseException) -> str:
    """Return our own error's message, or only the type of others: they may quote secrets."""
    return str(error) if isinstance(error, MailtableError) else type(error).__name__


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            # asyncio's further lines quote the task and its exception's text.
            "event": record.getMessage().partition("\n")[0],
            **{key: value for key, value in vars(record).items() if key not in _STANDARD_FIELDS},
        }
        if record.exc_info and (error := record.exc_info[1]):
            entry["error"] = describe_error(error)
            frames = traceback.extract_tb(error.__traceback__)
            entry["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return _encode_json(entry)


class BatchingHandler(logging.StreamHandler[TextIO]):
    """Writes the INFO lines of one event loop iteration with one system call."""

    def __init__(self) -> None:
        super().__init__()
        self._pending_lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._pending_lines.append(self.format(record) + "\n")
            if record.levelno > logging.INFO:
                self.flush()
            elif len(self._pending_lines) == 1:  # A later line joins the flush that is scheduled.
                self._schedule_flush()
        except Exception:
            self.handleError(record)

    def flush(self) -> None:
        assert self.lock
        with self.lock:
            if lines := "".join(self._pending_lines):
                self._pending_lines.clear()
                self.stream.write(lines)
                super().flush()

    def _schedule_flush(self) -> None:
        try:
            asyncio.get_running_loop().call_soon(self.flush)
        except RuntimeError:  # This thread has no event loop.
            self.flush()


def configure_logging(level: str) -> None:
    # Each mail logs four lines. Skip collecting unused fields (logging HOWTO, "Optimization").
    logging._srcfile = None
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    handler = BatchingHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("", "_collector", "_console", "_core", "_loader", "_router", "_sla"):
        logging.getLogger(f"mailtable{package}").setLevel(level.upper())
    # In an outage aiokafka logs ten lines a second. The bus reports the cause itself.
    logging.getLogger("aiokafka").setLevel(logging.INFO if level == "debug" else logging.CRITICAL)
    logging.captureWarnings(True)
