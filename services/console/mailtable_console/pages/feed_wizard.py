"""The routes that check the feed form while it is being filled in."""

import json

from fastapi import APIRouter, Response

from mailtable_console.api import deliveries, messages
from mailtable_console.auth.principal import AsEditor, Editor
from mailtable_console.forms.feed import parse_feed_form
from mailtable_console.forms.parser import parse_form_fields, require_mode_fields
from mailtable_console.mapping.draft import MappingKeys
from mailtable_console.web.request_body import Form, get_text_field, parse_field
from mailtable_console.web.responses import render_template
from mailtable_core.definitions.errors import DefinitionProblem, InvalidDefinitionsError
from mailtable_core.definitions.feed.match_rules import MatchRules
from mailtable_core.definitions.feed.payload_options import PENDING_LINK_PART, PayloadOptions
from mailtable_core.definitions.validation import validate_definition
from mailtable_core.operations.mail.routing import FeedMatchResult

router = APIRouter(prefix="/feeds/-")

# The number of recent messages that the patterns are evaluated on, and the number listed.
MAX_EVALUATED_MESSAGES, MAX_LISTED_MESSAGES = 200, 20
_FIRST_STEP_KEYS = {
    *MatchRules.model_fields,
    *PayloadOptions.model_fields,
    *MappingKeys.model_fields,
    "description",
}


@router.post("/matches")
async def show_matches(principal: AsEditor, form: Form) -> Response:
    try:
        results = await messages.try_patterns(
            principal, parse_form_fields(MatchRules, form, {}), MAX_EVALUATED_MESSAGES
        )
    except InvalidDefinitionsError as error:
        return render_template(principal.request, "feeds/matches.html", problems=error.problems)
    matches = [result for result in results if result.matches]
    payload = get_text_field(form, "payload")
    return render_template(
        principal.request,
        "feeds/matches.html",
        problems=(),
        evaluated_count=len(results),
        match_count=len(matches),
        results=(matches or results)[:MAX_LISTED_MESSAGES],
        samples={
            match.message_id: await _list_samples(principal, match, payload)
            for match in matches[:MAX_LISTED_MESSAGES]
        },
    )


@router.post("/check")
async def check_first_step(principal: AsEditor, form: Form) -> Response:
    name, spec = parse_field(form, "name", str), parse_feed_form(form, {})
    if name in (await principal.ctx.get_catalog()).feeds:
        raise InvalidDefinitionsError(
            [DefinitionProblem(("name",), f"a feed named {name} exists; choose another name")]
        )
    if not spec["columns"]:
        raise InvalidDefinitionsError(
            [DefinitionProblem(("columns",), "choose a sample, or add them by hand")]
        )
    require_mode_fields(form, select_names=("payload",))
    first_step_spec = {key: value for key, value in spec.items() if key in _FIRST_STEP_KEYS}
    validate_definition(
        "feeds", name, first_step_spec | {"destination": "later", "table": "later"}, None
    )
    return Response(status_code=204, headers={"HX-Trigger": json.dumps({"showStep": 2})})


async def _list_samples(principal: Editor, match: FeedMatchResult, payload: str) -> dict[str, str]:
    """Return the names of the message's files by sample ID."""
    if payload == "body":
        return {f"body:{match.message_id}": "body"}
    if payload == "link":  # The console downloads nothing, so only a feed's stored files qualify.
        summaries = await deliveries.list_deliveries(principal, message_id=match.message_id)
        details = [await deliveries.get_delivery(principal, each.id, limit=1) for each in summaries]
        return {
            f"delivery:{detail.delivery.id}": detail.delivery.filename
            for detail in details
            if detail.part < PENDING_LINK_PART
        }
    return {f"part:{match.message_id}:{part}": name for part, name in enumerate(match.filenames)}
