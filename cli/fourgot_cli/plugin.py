import typer

app = typer.Typer(help="Write and try Lua plugins.", no_args_is_help=True)
