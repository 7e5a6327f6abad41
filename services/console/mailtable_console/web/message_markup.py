"""Rewrites a service's message, which names keys and commands, in the console's terms.

The CLI, the API and reminders show the same messages, and stored ones outlive a release.
"""

import json
import re
from contextlib import suppress

from markupsafe import Markup, escape

from mailtable_console.web.key_labels import format_key_value, get_key_label, get_known_keys
from mailtable_core.statuses import ReasonCode

# The button or page that does what a command does. {} is the command's first name or id.
# A command that works only on the server, such as `run`, is shown as it is.
_COMMAND_LINKS = {
    "acknowledge": ("Acknowledge", "/feeds/{}"),
    "audit": ("Audit", "/maintenance"),
    "authorize": ("Authorize", "/inboxes/{}"),
    "ddl": ("SQL for your DBA", "/maintenance"),
    "deliveries": ("Deliveries", "/deliveries?status=held&feed={}"),
    "doctor": ("Doctor", "/maintenance"),
    "events": ("Dead letters", "/maintenance"),
    "infer": ("New feed", "/feeds/-/new"),
    "messages": ("Messages with a problem", "/messages?status=problem"),
    "preview": ("Map this file", ""),
    "release": ("Release", "/deliveries/{}"),
    "reload": ("Reload the table", "/feeds/{}"),
    "replay": ("Replay stored mail", "/feeds/{}"),
    "rescan": ("Rescan", "/inboxes/{}"),
    "reset-authentication": ("Reset learned DMARC passes", "/feeds/{}"),
    "resume": ("Resume", "/inboxes"),
    "retry": ("Retry", "/deliveries/{}"),
    "retry-message": ("Collect it again", "/messages?status=problem"),
    "test-poll": ("Test poll", "/inboxes/{}"),
    "test-reminder": ("Send a test reminder", "/feeds/{}"),
    "undo": ("Undo", "/deliveries/{}"),
}
DATA_LOSS_OPTION = "--allow-data-loss"
_OPTION_LABELS = {DATA_LOSS_OPTION: "Allow data loss", "--since": "Only mail since"}
_SHORT_ID = r"\b[0-9a-f]{8}\b"
_TOKEN = re.compile(
    rf"""
    # Text from a file or mail is never rewritten.
    (?P<literal> (?<!\w)'[^']*'(?!\w) | "[^"]*" | “[^”]*” | \b[Cc]olumns?:?\ \w+ )
    | (?P<verb>\b[Rr]un\ )?
        (?: `mailtable\ (?P<command>[^`]+)` | mailtable\ (?P<preview>preview)(?:\ --feed)? )
    | `(?P<code>[^`]+)`
    | (?P<noun>\b(?:[Dd]eliver(?:y|ies)|[Mm]essage)\ ) (?P<ids>{_SHORT_ID}(?:,\ {_SHORT_ID})*)
    | set\ its\ source\ to\ \[(?P<headers>.+?['"])\](?=\.(?:\s|$))
    | pass\ (?P<option>{"|".join(_OPTION_LABELS)})
    | \((?P<reason_code>{"|".join(ReasonCode)})\)
    | (?<![\w./-]) (?P<bare> (?:payload|format|mode):\ \w+ | link\.hosts
        | [a-z]+(?:_[a-z]+)+ (?:=\d+(?:\.\d+)? | :\ (?:true|false))? ) (?![\w-]|\.\w)
    """,
    re.VERBOSE,
)


def format_message(text: str) -> Markup:
    parts, position = [], 0
    for token in _TOKEN.finditer(text):
        parts += [escape(text[position : token.start()]), _format_token(token)]
        position = token.end()
    return Markup().join([*parts, text[position:]])


def list_named_keys(text: str) -> list[str]:
    """Return the definition keys that `text` names, in order."""
    settings = (
        _parse_setting(token["code"] or token["bare"] or "") for token in _TOKEN.finditer(text)
    )
    return list(dict.fromkeys(setting[0] for setting in settings if setting))


def _format_token(token: re.Match[str]) -> Markup:
    if command := token["command"] or token["preview"]:
        return _format_command(command, token["verb"] or "")
    if token["ids"]:
        path = "messages" if token["noun"].lower() == "message " else "deliveries"
        link = Markup('<a href="/{0}/{1}">{1}</a>')
        links = (link.format(path, short_id) for short_id in token["ids"].split(", "))
        return token["noun"] + Markup(", ").join(links)
    if token["headers"]:
        return Markup("give its column the headers {}").format(token["headers"])
    if token["option"]:
        return Markup("use <b>{}</b>").format(_OPTION_LABELS[token["option"]])
    if token["reason_code"]:
        return escape(token[0].replace("_", " "))
    if setting := _parse_setting(token["code"] or token["bare"] or ""):
        key, value = setting
        label = Markup("<b>{}</b>").format(get_key_label(key))
        if value is None:
            return label
        template = Markup("{} ({})" if "=" in (token["bare"] or "") else "{}: <code>{}</code>")
        return template.format(label, format_key_value(key, value))
    return Markup("<code>{}</code>").format(token["code"]) if token["code"] else escape(token[0])


def _parse_setting(text: str) -> tuple[str, object] | None:
    """Parse `key`, `key: value` or `key=value`. Return None unless the key is a definition's."""
    key, *values = re.split(r": |=", text, maxsplit=1)
    if key not in get_known_keys():
        return None
    value = values[0] if values else None
    if value not in (None, "null"):
        with suppress(ValueError, RecursionError):
            return key, json.loads(values[0])
    return key, value


def _format_command(command: str, verb: str) -> Markup:
    name, *arguments = command.split() or [""]
    if name not in _COMMAND_LINKS:
        return verb + Markup("<code>mailtable {}</code>").format(command)
    label, path = _COMMAND_LINKS[name]
    # An upper-case argument is a placeholder, such as ID.
    subject = next((word for word in arguments if re.fullmatch(r"\w[\w.-]*", word)), "")
    verb = {"Run ": "Use ", "run ": "use "}.get(verb, "")
    if not path or ("{}" in path and (not subject or subject.isupper())):
        return verb + Markup("<b>{}</b>").format(label)
    return verb + Markup('<a href="{}">{}</a>').format(path.format(subject), label)
