"""`cachemeter logs`: its subcommands."""

import typer

from cachemeter.cli.logs import explore, insights, load, reconcile

views = typer.Typer(help="Explore exported request logs.", no_args_is_help=True)
for module in (explore, insights, reconcile, load):
    views.add_typer(module.commands)

commands = typer.Typer()
commands.add_typer(views, name="logs")
