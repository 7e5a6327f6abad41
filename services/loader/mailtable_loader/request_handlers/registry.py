"""Binds each type of loader request to its handler."""

from functools import partial

from mailtable_core.context import Context
from mailtable_core.rpc.base import bind_handler
from mailtable_core.rpc.loader_requests import (
    AcknowledgeIncidentsRequest,
    CheckDestinationRequest,
    CheckSchemaRequest,
    DeleteDmarcPassesRequest,
    DismissDeliveryRequest,
    GenerateDdlRequest,
    PreviewImpactRequest,
    RequeueRequest,
    RunAuditRequest,
    SimulateLoadsRequest,
    StartReloadRequest,
    UndoDeliveryRequest,
)
from mailtable_core.runtime.service import RequestHandlers
from mailtable_loader.destinations.pool import ConnectionPool
from mailtable_loader.parsing.batch_parser import BatchParser
from mailtable_loader.request_handlers.ddl import generate_ddl
from mailtable_loader.request_handlers.delivery_actions import (
    dismiss_delivery,
    retry_deliveries,
    start_reload,
    undo_delivery,
)
from mailtable_loader.request_handlers.destination_check import check_destination, check_schema
from mailtable_loader.request_handlers.dry_run import simulate_loads
from mailtable_loader.request_handlers.feed_resets import (
    acknowledge_feed_incidents,
    delete_dmarc_passes,
)
from mailtable_loader.request_handlers.ledger_audit import audit_ledgers
from mailtable_loader.trials.impact import preview_impact
from mailtable_loader.workers.scheduler import TableScheduler


def build_request_handlers(
    ctx: Context, pool: ConnectionPool, scheduler: TableScheduler, parser: BatchParser
) -> RequestHandlers:
    return (
        bind_handler(RequeueRequest, partial(retry_deliveries, ctx, scheduler))
        | bind_handler(DismissDeliveryRequest, partial(dismiss_delivery, ctx, pool, scheduler))
        | bind_handler(UndoDeliveryRequest, partial(undo_delivery, ctx, pool, scheduler))
        | bind_handler(StartReloadRequest, partial(start_reload, ctx, scheduler))
        | bind_handler(RunAuditRequest, partial(audit_ledgers, ctx, pool, parser, scheduler))
        | bind_handler(AcknowledgeIncidentsRequest, partial(acknowledge_feed_incidents, ctx))
        | bind_handler(DeleteDmarcPassesRequest, partial(delete_dmarc_passes, ctx))
        | bind_handler(GenerateDdlRequest, partial(generate_ddl, ctx, pool))
        | bind_handler(CheckDestinationRequest, partial(check_destination, ctx, pool))
        | bind_handler(CheckSchemaRequest, partial(check_schema, ctx, pool))
        | bind_handler(SimulateLoadsRequest, partial(simulate_loads, ctx, pool, parser))
        | bind_handler(PreviewImpactRequest, partial(preview_impact, ctx, pool, parser))
    )
