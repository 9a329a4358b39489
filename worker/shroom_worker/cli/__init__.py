"""The `shroom` command of the light wheel: the library's commands and those of the baselines."""

import typer

from shroom_scoring import cli


def build_app(epilog: str = "") -> typer.Typer:
    """Return an app with every command that needs no site on this machine."""
    from shroom_worker.cli import baselines

    app = cli.build_app("shroom-platform", epilog)
    cli.add_commands(app, cli.OFFLINE, baselines.summarize)
    app.add_typer(baselines.baseline, name="baseline", rich_help_panel=cli.OFFLINE)
    return app


def main() -> None:
    cli.exit_after_offline_command()
    cli.prepare_process()
    build_app()(prog_name="shroom")
