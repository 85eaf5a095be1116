"""`cachemeter logs check` and `logs export`."""

import typer

commands = typer.Typer()
