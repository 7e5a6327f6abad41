"""Translation of SQL text to an expression tree.

Only the syntax listed here is translated, and no database executes the text. An expression
therefore cannot reach a file, a network, a table or a clock.
"""

from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from difflib import get_close_matches
from functools import partial, reduce
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.parser import Parser
from sqlglot.tokens import Tokenizer

from mailtable_contracts.expression_tree import Expression
from mailtable_core.expressions import functions
from mailtable_core.expressions import type_rules as rules

# Each operation is a pass over every row, and each level a stack frame in the evaluator.
MAX_OPERATIONS = 1000
MAX_DEPTH = 100

_ARITHMETIC = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%"}
_COMPARISONS = {
    exp.EQ: "eq",
    exp.NEQ: "ne",
    exp.LT: "lt",
    exp.LTE: "le",
    exp.GT: "gt",
    exp.GTE: "ge",
}
_CAST_TYPES = {
    **dict.fromkeys(("TEXT", "VARCHAR"), "text"),
    **dict.fromkeys(("INT", "BIGINT"), "integer"),
    **dict.fromkeys(("FLOAT", "DOUBLE"), "float"),
    "DECIMAL": "decimal",
    "DATE": "date",
}
# Any other part of a node, such as ESCAPE or a table's name, would be ignored, so it is refused.
_TRANSLATED_PARTS = {"this", "expression", "expressions", "ifs", "true", "default", "low", "high"}
_TRANSLATED_PARTS |= {"to", "negate", "safe"}
_TOO_COMPLEX = (
    f"the expression has over {MAX_OPERATIONS:,} operations or {MAX_DEPTH} levels; "
    "split it over several columns"
)


class _ScalarParser(Parser):
    """Parses every call as a name with arguments, without any dialect's rewriting."""

    FUNCTIONS: ClassVar[dict[str, Any]] = {}
    FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
        name: Parser.FUNCTION_PARSERS[name] for name in ("CAST", "EXTRACT")
    }


def parse_expression(sql: str, result_type: str, column_types: Mapping[str, str]) -> Expression:
    """Return the tree for `sql`, which may refer to `column_types`, or raise ValueError."""
    try:
        statements = _ScalarParser().parse_into(exp.Condition, Tokenizer().tokenize(sql), sql)
        if len(statements) != 1 or statements[0] is None:
            raise ValueError("write one SQL expression, such as revenue - cost")
        tree = _Translator(column_types).translate_node(statements[0])
    except ParseError as error:
        token = error.errors[0].get("highlight") if error.errors else None
        location = f" at {token!r}" if token else ""
        raise ValueError(f"syntax error{location}; write one scalar SQL expression") from None
    except SqlglotError:
        raise ValueError("the expression has an unclosed quote or comment") from None
    except RecursionError:
        raise ValueError(_TOO_COMPLEX) from None
    _validate_size(tree)
    return rules.coerce_operand(tree, result_type, "the column")


def _validate_size(tree: Expression) -> None:
    """Count a shared subtree, as in NULLIF or BETWEEN, each time that it is evaluated."""
    pending, operation_count = [(tree, 1)], 0
    while pending:
        node, depth = pending.pop()
        operation_count += 1
        if operation_count > MAX_OPERATIONS or depth > MAX_DEPTH:
            raise ValueError(_TOO_COMPLEX)
        pending += [(operand, depth + 1) for operand in node.operands]


class _Translator:
    def __init__(self, column_types: Mapping[str, str]) -> None:
        self._column_types = column_types

    def translate_node(self, node: Any) -> Expression:
        if isinstance(node, exp.Literal):
            return _translate_literal(node)
        parts = {key for key, value in node.args.items() if value}
        tree = self._translate_parts(node) if parts <= _TRANSLATED_PARTS else None
        if tree is None:
            raise ValueError(f"{node.sql()} is not supported in an expression")
        return rules.build_condition("not", tree) if "negate" in parts else tree

    def _translate_parts(self, node: Any) -> Expression | None:
        translate, node_type = self.translate_node, type(node)
        if node_type in _ARITHMETIC:
            left, right = translate(node.left), translate(node.right)
            return rules.build_arithmetic(_ARITHMETIC[node_type], left, right)
        if node_type in _COMPARISONS:
            left, right = translate(node.left), translate(node.right)
            return rules.build_comparison(_COMPARISONS[node_type], left, right)
        match node:
            case exp.Column() if isinstance(node.this, exp.Identifier):
                return self._resolve_column(node.name)
            case exp.Null():
                return rules.NULL
            case exp.Boolean():
                return Expression("literal", "boolean", value=node.this)
            case exp.Paren():
                return translate(node.this)
            case exp.Neg():
                return rules.build_negation(translate(node.this))
            case exp.Not():
                return rules.build_condition("not", translate(node.this))
            case exp.And() | exp.Or():
                return rules.build_condition(node.key, translate(node.left), translate(node.right))
            case exp.Is() if isinstance(node.expression, exp.Null):
                return rules.build_null_test(translate(node.this))
            case exp.DPipe():
                return functions.build_concatenation(translate(node.left), translate(node.right))
            case exp.Like() | exp.ILike():
                text, pattern = translate(node.this), translate(node.expression)
                return functions.build_like(text, pattern, ignore_case=node_type is exp.ILike)
            case exp.Between():
                value = translate(node.this)
                low = rules.build_comparison("ge", value, translate(node.args["low"]))
                high = rules.build_comparison("le", value, translate(node.args["high"]))
                return rules.build_condition("and", low, high)
            case exp.In() if node.expressions:
                compare = partial(rules.build_comparison, "eq", translate(node.this))
                comparisons = map(compare, map(translate, node.expressions))
                return reduce(partial(rules.build_condition, "or"), comparisons)
            case exp.Case():
                return self._translate_case(node)
            case exp.Extract():
                return functions.build_extract(node.name, translate(node.expression))
            case exp.Cast() if node_type is exp.Cast and node.to.sql() in _CAST_TYPES:
                return rules.build_cast(translate(node.this), _CAST_TYPES[node.to.sql()])
            case exp.Anonymous():
                return self._translate_call(node)
        return None

    def _resolve_column(self, name: str) -> Expression:
        for column_name, column_type in self._column_types.items():
            if column_name.lower() == name.lower():
                return Expression("column", column_type, value=column_name)
        fix = "write text in single quotes"
        if similar_names := get_close_matches(name, self._column_types, n=1):
            fix = f"did you mean {similar_names[0]}?"
        raise ValueError(f"{name} is not a loaded column or an earlier computed column; {fix}")

    def _translate_case(self, node: exp.Case) -> Expression:
        default = node.args.get("default")
        tree = self.translate_node(default) if default else rules.NULL
        subject = self.translate_node(node.this) if node.this else None
        for branch in reversed(node.args["ifs"]):
            condition = self.translate_node(branch.this)
            if subject:
                condition = rules.build_comparison("eq", subject, condition)
            tree = rules.build_if(condition, self.translate_node(branch.args["true"]), tree)
        return tree

    def _translate_call(self, node: exp.Anonymous) -> Expression:
        name = node.name.upper()
        if name not in functions.FUNCTION_NAMES:
            names = ", ".join(functions.FUNCTION_NAMES)
            raise ValueError(f"the function {name} is not available; choose from {names}")
        return functions.build_call(name, [self.translate_node(each) for each in node.expressions])


def _translate_literal(node: exp.Literal) -> Expression:
    if node.is_string:
        return Expression("literal", "text", value=node.this)
    try:
        return rules.build_number(Decimal(node.this))
    except InvalidOperation:
        raise ValueError(f"{node.this} is not a number") from None
