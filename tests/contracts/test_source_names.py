"""Public and stored names that no single request or command lists."""

import ast
import re

from jinja2 import nodes

from admin.api.problems import STATUS_BY_ERROR_CODE
from admin.console.app import SECTIONS
from admin.console.rendering import get_environment
from shop.core.config import Config
from shop.core.errors import AppError
from shop.core.signing import Signer
from shop.db.locks import acquire_advisory_lock
from shop.db.statements import build_insert, build_update
from shop.events.outbox import build_job_statement
from shop.events.record import build_event_statements
from shop.limits.quotas import Quota
from shop.ops.consistency import CHECKS
from tests.contracts.source_scan import (
    DYNAMIC,
    collect_keywords,
    filter_nodes,
    find_calls,
    find_constructor_calls,
    format_keywords,
)
from tests.support.sql import query_rows
from workers.registry import EXTERNAL_JOBS, PERIODIC_JOBS, TRANSACTIONAL_JOBS


def test_error_codes_and_their_facts(assert_snapshot):
    facts = {code: set() for code in STATUS_BY_ERROR_CODE} | collect_keywords(
        AppError, find_constructor_calls(AppError)
    )
    assert_snapshot("error_codes.txt", format_keywords(facts))
    assert_snapshot("error_statuses.txt", [f"{code} {status}" for code, status in sorted(STATUS_BY_ERROR_CODE.items())])


def test_event_codes_and_their_data_keys(assert_snapshot):
    data_keys = {code: set() for section in SECTIONS for code in section.events} | collect_keywords(
        build_event_statements
    )
    assert_snapshot("events.txt", format_keywords(data_keys))


def test_job_names_and_their_payload_keys(assert_snapshot):
    payload_keys = {name: set() for name in TRANSACTIONAL_JOBS | EXTERNAL_JOBS} | collect_keywords(build_job_statement)
    assert payload_keys.keys() == TRANSACTIONAL_JOBS.keys() | EXTERNAL_JOBS.keys()
    lines = [f"outbox {line}" for line in format_keywords(payload_keys)]
    assert_snapshot("jobs.txt", lines + [f"periodic {name}" for name in sorted(PERIODIC_JOBS)])


def test_consistency_checks(assert_snapshot):
    findings = [f"{check.area}: {re.sub(r'\{.*?\}', DYNAMIC, check.message_format)}" for check in CHECKS]
    assert_snapshot("consistency_checks.txt", sorted(findings))


def test_environment_variables(assert_snapshot):
    names = {f"{Config.model_config['env_prefix']}{field}".upper() for field in Config.model_fields}
    names |= {node.value for _, node in filter_nodes(ast.Constant) if re.fullmatch(r"NAQD_\w+", str(node.value))}
    assert_snapshot("environment_variables.txt", sorted(names))


def test_signing_purposes_quota_keys_and_lock_names(assert_snapshot):
    names = {
        "signing purpose": collect_keywords(Signer.sign),
        "quota key": collect_keywords(Quota),
        "advisory lock": collect_keywords(acquire_advisory_lock, argument_index=1),
    }
    assert_snapshot("stored_keys.txt", [f"{kind}: {name}" for kind in names for name in sorted(names[kind])])


async def test_keywords_of_insert_and_update_are_columns(db):
    rows = await query_rows(db, "SELECT table_name, column_name FROM information_schema.columns")
    used_columns = {
        (table, column)
        for function in (build_insert, build_update)
        for table, columns in collect_keywords(function, find_function_calls(function)).items()
        for column in columns
    }
    assert ("uploads", "file_name") in used_columns
    assert used_columns - {tuple(row) for row in rows} == set()


def find_function_calls(function):
    """Without methods of the same name, such as dict.update."""
    return [(module, call) for module, call in find_calls(function.__name__) if isinstance(call.func, ast.Name)]


def test_every_filter_that_a_console_template_uses_is_registered():
    templates = get_environment()
    used_filters = {
        node.name
        for name in templates.list_templates(extensions=["html"])
        for node in templates.parse(templates.loader.get_source(templates, name)[0]).find_all(nodes.Filter)
    }
    assert "money" in used_filters
    assert used_filters - templates.filters.keys() == set()
