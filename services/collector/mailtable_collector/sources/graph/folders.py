"""Resolves an inbox's `folder`, a path of display names, to a Graph folder id."""

from mailtable_collector.sources.graph.client import PAGE_SIZE, GraphClient
from mailtable_collector.sources.graph.models import GraphFolder, GraphPage
from mailtable_core.errors import PermanentError

# These stand for a top-level folder in any language, and work in a shared mailbox whose folders
# cannot be listed yet.
WELL_KNOWN_NAMES = ("inbox", "archive", "junkemail", "deleteditems", "sentitems")
MAX_LISTED_NAMES = 30


async def resolve_folder_id(client: GraphClient, path: str) -> str:
    first_name, _, remaining_path = path.partition("/")
    parent_id = None
    if first_name.lower() in WELL_KNOWN_NAMES:
        parent_id = await fetch_folder_id(client, first_name.lower())
    else:
        remaining_path = path
    while parent_id is None or remaining_path:
        children = await _list_child_folders(client, parent_id)
        if not (match := _match_child_folder(children, remaining_path)):
            prefix = path.removesuffix(remaining_path)
            names = sorted(f"{prefix}{child.display_name}" for child in children)
            choices = ", ".join(names[:MAX_LISTED_NAMES]) or prefix.rstrip("/") or "INBOX"
            raise PermanentError(
                f"The mailbox has no folder {path}. Set folder to one of: {choices}."
            )
        parent_id, remaining_path = match
    return parent_id


async def fetch_folder_id(client: GraphClient, id_or_name: str) -> str:
    url = client.build_url("mailFolders", id_or_name, select="id")
    return (await client.fetch_resource(url, GraphFolder)).id


async def _list_child_folders(client: GraphClient, parent_id: str | None) -> list[GraphFolder]:
    segments = ("mailFolders", parent_id, "childFolders") if parent_id else ("mailFolders",)
    url = client.build_url(*segments, select="displayName", top=PAGE_SIZE)
    pages = client.iter_pages(url, GraphPage[GraphFolder])
    return [folder async for page in pages for folder in page.value]


def _match_child_folder(children: list[GraphFolder], path: str) -> tuple[str, str] | None:
    """Return the id of the child that `path` starts with, and the rest of `path`."""
    ids_by_name = {(child.display_name or "").casefold(): child.id for child in children}
    names = path.split("/")
    # A display name may contain a slash, so prefer the longest match.
    for length in range(len(names), 0, -1):
        if folder_id := ids_by_name.get("/".join(names[:length]).casefold()):
            return folder_id, "/".join(names[length:])
    return None
