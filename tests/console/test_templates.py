"""Static checks of the templates, which also cover branches that no other test renders."""

from jinja2 import nodes

from mailtable_console.web.responses import _get_template_environment

ENVIRONMENT = _get_template_environment()
TREES = {
    name: ENVIRONMENT.parse(ENVIRONMENT.loader.get_source(ENVIRONMENT, name)[0])
    for name in ENVIRONMENT.list_templates()
}


def test_every_filter_exists():
    used_names = {node.name for tree in TREES.values() for node in tree.find_all(nodes.Filter)}

    assert "format_count" in used_names
    assert used_names - set(ENVIRONMENT.filters) == set()


def test_every_macro_call_matches_its_signature():
    macros = {node.name: node for tree in TREES.values() for node in tree.find_all(nodes.Macro)}
    calls = [
        (template_name, macro_name, call)
        for template_name, tree in TREES.items()
        for call in tree.find_all(nodes.Call)
        if (macro_name := getattr(call.node, "attr", getattr(call.node, "name", ""))).startswith(
            "render_"
        )
    ]

    assert {macro_name for _, macro_name, _ in calls} == set(macros)
    for template_name, macro_name, call in calls:
        macro = macros[macro_name]
        if not any(node.name == "kwargs" for node in macro.find_all(nodes.Name)):
            parameter_names = {argument.name for argument in macro.args}
            assert {keyword.key for keyword in call.kwargs} <= parameter_names, template_name
