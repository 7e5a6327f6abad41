"""The retry delay and the report for a table whose waiting deliveries cannot be processed."""

import logging
import time
from contextlib import suppress
from typing import NamedTuple, Self

from mailtable_core.backoff import BackoffPolicy
from mailtable_core.context import Context
from mailtable_core.errors import MailtableError, TransientError
from mailtable_core.runtime.log_config import describe_error
from mailtable_loader.models import TargetTable
from mailtable_loader.repositories.outages import record_outage

log = logging.getLogger(__name__)

_BACKOFF_POLICY = BackoffPolicy(initial_delay_seconds=0.5, max_delay_seconds=30)


class TableBackoff(NamedTuple):
    cause: str
    failure_count: int
    retry_at: float  # On the monotonic clock.

    @classmethod
    def from_error(cls, error: Exception, *, previous: Self | None) -> Self:
        failure_count = previous.failure_count + 1 if previous else 1
        retry_at = time.monotonic() + _BACKOFF_POLICY.compute_delay_seconds(failure_count)
        return cls(describe_error(error), failure_count, retry_at)

    def is_expired(self) -> bool:
        return self.retry_at <= time.monotonic()


async def report_failure(
    ctx: Context, target: TargetTable, error: Exception, *, cause: str = ""
) -> None:
    """Log `error`, and record it as the outage of `target`."""
    cause = cause or describe_error(error)
    is_unexpected = not isinstance(error, MailtableError)
    log.warning(
        "table_waiting", extra={"table": str(target), "cause": cause}, exc_info=is_unexpected
    )
    with suppress(TransientError):
        await ctx.state.write(record_outage, target, cause, ctx.now())
