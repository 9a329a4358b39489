"""Where the `shroom` command starts."""

import gc


def main() -> None:
    gc.disable()  # imports make no garbage, and `prepare_process` turns the search for it on again
    from shroom_scoring.cli import exit_after_offline_command

    exit_after_offline_command()
    from shroom_platform import cli

    cli.main()


if __name__ == "__main__":
    main()
