"""The `ising-explorer` command."""

import sys

import click

from explorer.cli.fit import fit
from explorer.cli.serve import serve
from explorer.cli.sweep import sweep
from explorer.errors import InputError


@click.group(
    commands=[serve, fit, sweep],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="ising-explorer")
@click.pass_context
def command(context: click.Context) -> None:
    """Explore the inverse Ising problem. With no command, serve the page and open it."""
    if context.invoked_subcommand is None:
        context.invoke(serve)


def main() -> None:
    """Run the command. Bad input is one line on standard error, and exit status 2."""
    try:
        sys.exit(command(standalone_mode=False))
    except (InputError, click.ClickException) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(f"Error: {' '.join(message.split())}", err=True)
        sys.exit(2)
    except click.Abort:
        sys.exit(130)
