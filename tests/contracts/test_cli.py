import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from zipfile import ZipFile

import click

from admin.cli.main import main
from tests.contracts.key_paths import list_key_paths
from tests.support.factories import add_order, add_product
from tests.support.processes import run_naqd


async def run_command(config, *arguments, expected_exit_code=0):
    exit_code, output, errors = await run_naqd(config, *arguments)
    assert exit_code == expected_exit_code, errors
    return output


def list_help_lines(command, name, parent=None):
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    lines = [f"$ {context.command_path} --help", *command.get_help(context).splitlines(), ""]
    if isinstance(command, click.Group):
        for child_name in command.list_commands(context):
            lines += list_help_lines(command.get_command(context, child_name), child_name, context)
    return lines


def list_all_help_lines():
    return list_help_lines(main, "naqd")[:-1]


def test_help(assert_snapshot):
    # Click caches a command's help option, without `-h` if another test invoked the command outside its group.
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as executor:
        assert_snapshot("cli_help.txt", executor.submit(list_all_help_lines).result())


async def test_settings_keys_and_defaults(config, assert_snapshot):
    assert_snapshot("settings.txt", sorted((await run_command(config, "settings", "get")).splitlines()))


async def test_export_columns(config, context, assert_snapshot):
    await add_product(context)
    await add_order(context)
    lines = []
    for subject in ("products", "orders"):
        header = (await run_command(config, "export", subject, "--format", "csv")).splitlines()[0]
        lines += [f"{subject}.csv {column}" for column in header.removeprefix("\ufeff").split(",")]
        record = json.loads(await run_command(config, "export", subject))
        lines += [f"{subject}.jsonl {path}" for path in sorted(list_key_paths(record))]
    assert_snapshot("export_columns.txt", lines)


async def test_import_report_keys(config, tmp_path, assert_snapshot):
    catalog = tmp_path / "catalog.csv"
    catalog.write_text("sku,name_uz,price,unknown_column\nwatch,Soat,not a price,1\n")
    report = json.loads(await run_command(config, "import", catalog, "--json", expected_exit_code=1))
    assert_snapshot("import_report.txt", sorted(list_key_paths(report)))


async def test_backup_manifest_keys(config, tmp_path, assert_snapshot):
    await run_command(config, "backup", tmp_path / "shop.zip")
    with ZipFile(tmp_path / "shop.zip") as archive:
        manifest = json.loads(archive.read("manifest.json"))
        assert "tables/orders.tsv" in archive.namelist()
    manifest["tables"] = {"*": manifest["tables"]["orders"]}
    manifest["sequences"].clear()  # its keys are the database's names
    assert_snapshot("backup_manifest.txt", sorted(list_key_paths(manifest)))
