"""A feed as the loader applies it, for everything that previews a file."""

from mailtable_core.context import Context
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.queries.learned_columns import read_undeclared_columns


async def get_effective_feed(ctx: Context, name: str) -> Feed:
    """Return feed `name`, with the columns that `on_new_column: add` has given it."""
    catalog = await ctx.get_catalog()
    catalog.get_entry("feeds", name)  # Raises NotFoundError for an unknown feed.
    feed = catalog.feeds[name]
    learned_columns = await ctx.state.read(read_undeclared_columns, {name: feed})
    return feed.model_copy(update={"columns": (*feed.columns, *learned_columns[name])})
