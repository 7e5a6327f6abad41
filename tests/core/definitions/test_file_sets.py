"""Several files, directories, variables, and pruning from another checkout."""

import shutil
from pathlib import Path

import pytest
from sqlalchemy import insert, select

from mailtable_core.definitions.files.file_set import read_file_set
from mailtable_core.definitions.files.variables import MAX_SUBSTITUTED_CHARS
from mailtable_core.errors import PermanentError
from mailtable_core.operations.audit_log import list_audit_entries
from mailtable_core.operations.definitions.apply import apply_file_set, apply_upload
from mailtable_core.state.counters import increment_counter
from mailtable_core.state.tables.shared import definitions

SHARED = """\
destinations:
  warehouse: {url: {env: WAREHOUSE_URL}}
inboxes:
  reports: {host: imap.example.com, username: data, password: {env: IMAP_PASSWORD}}
"""
VARIABLE_FEED = """\
variables:
  FEED_SCHEMA:
  FEED_SUFFIX: staging
feeds:
  orders:
    schema: ${FEED_SCHEMA}
    table: orders_${FEED_SUFFIX}
    subject: {exact: "Total $${FEED_SUFFIX} $5"}
"""


def format_feeds(*names):
    keys = "inbox: reports, destination: warehouse, sender: acme.example, columns: [sku]"
    return "feeds:\n" + "".join(f"  {name}: {{table: {name}, {keys}}}\n" for name in names)


@pytest.fixture(autouse=True)
def _use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_files(texts_by_path):
    for name, text in texts_by_path.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return [Path(name) for name in texts_by_path]


async def apply_paths(ctx, *paths, **options):
    """Return the action of each definition that changed."""
    result = await apply_file_set(ctx, read_file_set([Path(path) for path in paths]), **options)
    return {change.name: change.action for change in result.changes if change.action != "unchanged"}


def test_directory_is_read_recursively_without_hidden_and_other_files():
    write_files({"a/shared.yml": SHARED, "a/acme/orders.yaml": format_feeds("orders")})
    write_files({"a/.github/ci.yaml": "jobs: {}", "a/.draft.yaml": "[", "a/orders.csv": "["})

    files = read_file_set([Path("a/shared.yml"), Path("a")])

    assert {name for _, name in files.drafts} == {"warehouse", "reports", "orders"}
    assert files.get_location(("feeds", "orders")).path == Path.cwd() / "a/acme/orders.yaml"


@pytest.mark.parametrize(
    ("texts_by_path", "expected_lines"),
    [
        (
            {"a/1.yaml": format_feeds("orders"), "a/2.yaml": format_feeds("stock", "orders")},
            ["a/2.yaml:3: feeds.orders: is also defined in a/1.yaml"],
        ),
        ({"a/1.yaml": "feed: {}", "a/2.yaml": "["}, ["a/1.yaml:1: feed:", "a/2.yaml:1: not valid"]),
        (
            {"a/1.yaml": SHARED.replace("host", "hots"), "a/2.yaml": format_feeds("a", "_b")},
            ["a/1.yaml:4: inboxes.reports.hots", "a/2.yaml:3: feeds._b"],
        ),
        ({"a/notes.txt": ""}, ["a contains no .yaml or .yml file"]),
        ({"a/1.yaml": VARIABLE_FEED}, ["a/1.yaml:2: variables.FEED_SCHEMA: has no value"]),
        ({"a/1.yaml": "variables: {SUFFIX: 007}"}, ["SUFFIX: write the default as text"]),
        ({"a/1.yaml": "variables: [SUFFIX]"}, ["variables: write it as one `NAME:`"]),
        (
            {"a/1.yaml": "variables: {SUFFIX: a}\ndefaults:\n  table: ${SUFIX}"},
            ["a/1.yaml:3: defaults.table: refers to a variable", "did you mean SUFFIX?"],
        ),
        (
            {"a/1.yaml": "variables: {SUFFIX: a}", "a/2.yaml": "defaults:\n  table: ${SUFFIX}"},
            ["a/2.yaml:2: defaults.table: declare SUFFIX"],
        ),
    ],
)
async def test_errors_name_their_file_and_nothing_is_applied(ctx, texts_by_path, expected_lines):
    write_files(texts_by_path)

    with pytest.raises(PermanentError) as raised:
        await apply_paths(ctx, "a")

    assert [line for line in expected_lines if line not in str(raised.value)] == []
    assert not (await ctx.get_catalog()).entries


def test_variable_precedence_is_override_then_environment_then_default(monkeypatch):
    paths = write_files({"feeds.yaml": VARIABLE_FEED})
    monkeypatch.setenv("FEED_SCHEMA", "raw")
    assert read_file_set(paths).drafts["feeds", "orders"] == {
        "schema": "raw",
        "table": "orders_staging",
        "subject": {"exact": "Total ${FEED_SUFFIX} $5"},
    }

    monkeypatch.setenv("FEED_SUFFIX", "live")
    draft = read_file_set(paths, variables={"FEED_SCHEMA": "a: ${b}"}).drafts["feeds", "orders"]

    assert (draft["schema"], draft["table"]) == ("a: ${b}", "orders_live")
    with pytest.raises(PermanentError, match=r"FEED_SHEMA .* did you mean FEED_SCHEMA"):
        read_file_set(paths, variables={"FEED_SHEMA": "raw"})


def test_unset_variable_is_its_name_if_allowed():
    files = read_file_set(write_files({"feeds.yaml": VARIABLE_FEED}), allow_unset_variables=True)
    assert files.drafts["feeds", "orders"]["schema"] == "FEED_SCHEMA"


def test_file_without_variables_section_keeps_references_as_text(monkeypatch):
    monkeypatch.setenv("NAME", "replaced")
    text = "inboxes:\n  reports:\n    host: ${NAME}\n    password: a$${NAME}${NAME}"

    files = read_file_set(write_files({"feeds.yaml": text}))

    assert files.drafts["inboxes", "reports"] == {"host": "${NAME}", "password": "a$${NAME}${NAME}"}
    [warning] = files.warnings
    assert warning.startswith("feeds.yaml:3: inboxes.reports.host: ${NAME} is literal text")


def test_aliased_value_is_substituted_once():
    text = "variables: {A: '${A}x'}\nfeeds:\n  a: &a {table: '${A}', cycle: *a}\n  b: *a"
    drafts = read_file_set(write_files({"feeds.yaml": text})).drafts
    assert [draft["table"] for draft in drafts.values()] == ["${A}x", "${A}x"]


def test_expansion_is_limited():
    text = "variables: {A: a}\ndefaults:\n  table: " + "${A}" * 1025
    with pytest.raises(PermanentError, match="expand to over"):
        read_file_set(
            write_files({"feeds.yaml": text}),
            variables={"A": "a" * (MAX_SUBSTITUTED_CHARS // 1024)},
        )


async def test_upload_does_not_read_the_environment(ctx, monkeypatch):
    monkeypatch.setenv("FEED_SCHEMA", "raw")
    with pytest.raises(PermanentError, match="FEED_SCHEMA: has no value"):
        await apply_upload(ctx, VARIABLE_FEED.encode())


async def test_prune_from_another_checkout_deletes_only_the_removed_feed(ctx):
    write_files({"one/feeds.yaml": SHARED + format_feeds("orders", "stock")})
    write_files(
        {f"{name}/feeds.yaml": SHARED + format_feeds("orders") for name in ("two", "three")}
    )
    await apply_paths(ctx, "one/feeds.yaml")
    audit_entry_count = len(await list_audit_entries(ctx))

    assert await apply_paths(ctx, "two/feeds.yaml") == {}
    assert len(await list_audit_entries(ctx)) == audit_entry_count
    assert await apply_paths(ctx, "three/feeds.yaml", prune=True) == {"stock": "delete"}
    entry = (await ctx.get_catalog()).get_entry("feeds", "orders")
    assert (entry.version, entry.source) == (1, str(Path.cwd() / "three/feeds.yaml"))


@pytest.mark.parametrize("checkout", ["one", "two"])
async def test_prune_deletes_definitions_of_a_deleted_file(ctx, checkout):
    write_files({"one/shared.yaml": SHARED})
    write_files({f"one/{name}/feeds.yaml": format_feeds(name) for name in ("orders", "stock")})
    await apply_paths(ctx, "one")
    await apply_paths(ctx, "one/stock/feeds.yaml")
    if checkout != "one":
        shutil.copytree("one", checkout)
    shutil.rmtree(f"{checkout}/stock")

    assert await apply_paths(ctx, checkout, prune=True) == {"stock": "delete"}


async def test_prune_keeps_feeds_of_another_file_with_the_same_name_and_inbox(ctx):
    write_files({"sales/feeds.yaml": SHARED + format_feeds("orders", "returns")})
    write_files({"supply/feeds.yaml": SHARED + format_feeds("stock")})
    await apply_paths(ctx, "sales/feeds.yaml")

    assert await apply_paths(ctx, "supply/feeds.yaml", prune=True) == {"stock": "create"}
    write_files({"supply/feeds.yaml": SHARED + format_feeds("stock", "returns")})
    assert await apply_paths(ctx, "supply/feeds.yaml", prune=True) == {}


@pytest.mark.parametrize("own_feeds", [["stock"], []])
async def test_file_moved_between_directories_does_not_claim_its_neighbours(ctx, own_feeds):
    write_files({"sales/shared.yaml": SHARED, "supply/own.yaml": format_feeds(*own_feeds)})
    write_files({f"sales/{name}.yaml": format_feeds(name) for name in ("orders", "returns")})
    await apply_paths(ctx, "sales")
    await apply_paths(ctx, "supply")

    Path("sales/returns.yaml").rename("supply/returns.yaml")

    assert await apply_paths(ctx, "supply", prune=True) == {}


def write_git_config(root, url):
    config = f'[core]\n\tbare = false\n[remote "origin"]\n\turl = {url}\n'
    write_files({f"{root}/.git/config": config})


@pytest.mark.parametrize("is_monorepo", [False, True])
async def test_shared_connections_file_does_not_claim_another_teams_directory(ctx, is_monorepo):
    if is_monorepo:
        write_git_config(".", "git@git.example:data/all.git")
    for team in ("sales", "supply"):
        write_files({f"{team}/feeds/shared.yaml": SHARED})
        write_files({f"{team}/feeds/feeds.yaml": format_feeds(team)})
    await apply_paths(ctx, "sales/feeds")

    assert await apply_paths(ctx, "supply/feeds", prune=True) == {"supply": "create"}
    assert await apply_paths(ctx, "sales/feeds", prune=True) == {}


@pytest.mark.parametrize("argument", ["workspace", "workspace/feeds.yaml"])
async def test_repositories_checked_out_to_one_path_prune_only_their_own_feeds(ctx, argument):
    async def apply_repository(url, *feed_names):
        write_git_config("workspace", url)
        write_files({"workspace/feeds.yaml": SHARED + format_feeds(*feed_names)})
        return await apply_paths(ctx, argument, prune=True)

    await apply_repository("https://ci:token@git.example/data/sales.git", "orders", "returns")

    assert await apply_repository("git@git.example:data/supply", "stock") == {"stock": "create"}
    assert await apply_repository("git@git.example:data/sales", "orders") == {"returns": "delete"}


async def test_prune_in_a_git_worktree_needs_no_feed_in_common(ctx):
    write_git_config("one", "ssh://git@git.example:2222/data/sales.git")
    write_files({"one/shared.yaml": SHARED, "one/old.yaml": format_feeds("old")})
    write_files({"two/shared.yaml": SHARED, "two/new.yaml": format_feeds("new")})
    write_files({"two/.git": "gitdir: ../one/.git/worktrees/two\n"})
    write_files({"one/.git/worktrees/two/commondir": "../..\n"})
    await apply_paths(ctx, "one")

    assert await apply_paths(ctx, "two", prune=True) == {"new": "create", "old": "delete"}


async def test_definitions_stored_without_a_directory_are_pruned_or_reported(ctx):
    """Release 0.1.0 stored only the absolute path of the file, in a checkout that may be gone."""
    await apply_paths(ctx, *write_files({"new/feeds.yaml": SHARED + format_feeds("orders")}))
    [row] = await ctx.state.fetch_rows(select(definitions).filter_by(name="orders"))
    for name, source in [("a", "/7/feeds.yaml"), ("b", "/7/feeds.yaml"), ("c", "/6/feeds.yaml")]:
        values = row._asdict() | {"name": name, "source": source}
        await ctx.state.execute(insert(definitions).values(values))
    await ctx.state.write(increment_counter, "definitions")
    write_files(
        {"new/feeds.yaml": SHARED + format_feeds("a"), "new/2.yaml": format_feeds("orders")}
    )

    result = await apply_file_set(ctx, read_file_set([Path("new")]), prune=True)

    assert [change.name for change in result.changes if change.action == "delete"] == ["b"]
    assert result.kept_counts == {"/6/feeds.yaml": 1}
    assert await apply_paths(ctx, "new", prune_from=[Path("/6")]) == {"c": "delete"}
    with pytest.raises(PermanentError, match="No stored definition was applied from /6"):
        await apply_paths(ctx, "new", prune_from=[Path("/6")])
