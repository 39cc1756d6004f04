from tests.support.factories import add_product
from tests.support.processes import NAQD, run_naqd


async def run_shell(config, script):
    command = ["sh", "-ec", f'cd "$1"; umask 022; {script}', *NAQD]
    exit_code, output, errors = await run_naqd(config, config.data_dir, program=command)
    assert exit_code == 0, errors
    return output


async def test_an_export_over_a_world_readable_file_is_private(config, context):
    await add_product(context)
    await run_shell(config, 'echo old > out.csv; "$0" export products --output out.csv')

    output_file = config.data_dir / "out.csv"
    assert (output_file.stat().st_mode & 0o777, "watch" in output_file.read_text()) == (0o600, True)


async def test_dev_stdout_works_in_a_pipe_and_appends_to_a_redirected_file(config, context):
    await add_product(context)
    export = '"$0" export products --output /dev/stdout'
    output = await run_shell(config, f"{export} | cat > log; {export} >> log; cat log")

    assert ["watch" in line for line in output.splitlines()] == [True, True]
