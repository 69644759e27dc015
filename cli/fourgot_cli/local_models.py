"""`4got local-models`."""

import os

import typer

from fourgot.config.load import data_folder, load_config
from fourgot.errors import OperatorError
from fourgot_cli.options import Data

app = typer.Typer(help="Manage the small models that find answers and check claims.", no_args_is_help=True)


@app.command()
def fetch(data: Data = None) -> None:
    """Download and prepare all four models now, into the user's cache."""
    from fourgot_research.inference.cache import configured_model, hub_environment, missing_library
    from fourgot_research.inference.protocol import ROLES

    if library := missing_library():
        raise OperatorError(f"the local models need {library}, which is not installed; 4got works without")
    folder = data_folder(data)
    config = load_config(folder)
    os.environ.update(hub_environment(config))
    from fourgot_research.inference.prepare import prepare

    for role in ROLES:
        model = configured_model(role, config, folder)
        prepare(model)
        print(f"The {role} {model.name} is in {model.folder}")
    if not config.local_models.enabled:
        print("They are not used until local-models { enabled true } is set.")
