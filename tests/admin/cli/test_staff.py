import asyncio

from click.testing import CliRunner

from admin.cli.commands.staff import command
from shop.staff.authentication import sign_in


async def test_staff_are_added_reset_and_listed_with_the_password_alone_on_the_last_line(config, context):
    async def run_command(*args):
        return await asyncio.to_thread(CliRunner().invoke, command, args, obj=config)

    for args in (("add", "Aziz", "--role", "Owner"), ("reset-password", "aziz")):
        password = (await run_command(*args)).stdout.splitlines()[-1]
        member, _ = await sign_in(context.pool, "Aziz", password, "", "203.0.113.1")
        assert member.role == "owner"
    assert (await run_command("list")).stdout == "Aziz\towner\tactive\n"
    assert "Nobody is called Bobur" in (await run_command("reset-password", "Bobur")).stderr
