"""`naqd check`: run the consistency checks."""

import click

from admin.cli.context import run_with_context
from shop.core.config import Config
from shop.ops.consistency import CHECKS, run_consistency_checks


@click.command("check")
@click.pass_obj
def command(config: Config) -> None:
    """Audit stock, cash, call tasks and the outbox against each other."""
    findings = run_with_context(config, lambda context: run_consistency_checks(context.pool))
    for finding in findings:
        click.echo(finding)
    if findings:
        raise SystemExit(1)
    click.echo(f"All agree: {', '.join(sorted({check.area for check in CHECKS}))}.")
