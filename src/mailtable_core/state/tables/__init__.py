"""State tables, one module per owning service. Feeds cannot use their `mailtable_` prefix."""

from mailtable_core.state.tables import collector, console, loader, router, shared, sla
from mailtable_core.state.tables.base import metadata

__all__ = ["collector", "console", "loader", "metadata", "router", "shared", "sla"]
