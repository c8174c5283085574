"""`ising-explorer serve`."""

import click

_LOCAL = "127.0.0.1"


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=5006, help="The port to listen on.")
@click.option(
    "--address",
    default=_LOCAL,
    help="The address to listen on. 0.0.0.0 shares the page with everyone on your network.",
)
@click.option("--browser/--no-browser", default=True, help="Open the page in a browser.")
def serve(port: int, address: str, browser: bool) -> None:
    """Serve the page until Ctrl-C."""
    import webbrowser
    from threading import Thread

    from explorer.app import startup

    def announce(links: list[str]) -> None:
        click.echo(f"Inverse Ising Explorer is at {links[0]}  (Ctrl-C stops it)")
        if address != _LOCAL:
            click.echo(f"Link to hand out: {links[0]}")
        if browser:  # in a thread, because some browsers do not return until they are closed
            Thread(target=webbrowser.open, args=(links[0],), daemon=True).start()

    startup.serve(address, port, announce)
