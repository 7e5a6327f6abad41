"""Formats test results as JUnit XML, with one test suite for each feed."""

from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mailtable.feed_tests.runner import FeedTestResult
from mailtable_core.text import replace_control_characters

_PROBLEM_TAGS = {"failed": "failure", "error": "error"}


def format_junit_xml(results: Sequence[FeedTestResult]) -> bytes:
    root = Element("testsuites", _count_results(results), name="mailtable")
    for feed_name, group in groupby(results, lambda result: result.case.offline.name):
        feed_results = list(group)
        suite = SubElement(root, "testsuite", _count_results(feed_results), name=feed_name)
        for case, verdict, duration_seconds in feed_results:
            # XML 1.0 cannot represent control characters, which a cell may contain.
            element = SubElement(
                suite,
                "testcase",
                classname=feed_name,
                name=replace_control_characters(case.name),
                file=replace_control_characters(str(case.offline.path)),
                time=f"{duration_seconds:.3f}",
            )
            if tag := _PROBLEM_TAGS.get(verdict.status):
                lines = list(map(replace_control_characters, (verdict.summary, *verdict.details)))
                SubElement(element, tag, message=lines[0]).text = "\n".join(lines)
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _count_results(results: Sequence[FeedTestResult]) -> dict[str, str]:
    statuses = [result.verdict.status for result in results]
    return {
        "tests": str(len(results)),
        "failures": str(statuses.count("failed")),
        "errors": str(statuses.count("error")),
        "time": f"{sum(result.duration_seconds for result in results):.3f}",
    }
