"""The models that OpenAI's protocols list. A name chooses the depth or the profile of a research run."""

from aiohttp import web

from fourgot.tiers import reaches
from fourgot_gateway.context import SNAPSHOT, VISITOR
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.profiles import may_use
from fourgot_gateway.research.starting import admit


async def list_models(request: web.Request) -> web.Response:
    admit(request)
    settings = request[SNAPSHOT].config.ai_research
    deep = settings.deep.enabled and reaches(request[VISITOR].tier, settings.deep.require)
    profiles = [f"4got/{name}" for name in settings.profile if may_use(request, name)]
    names = ["4got", *(["4got-deep"] if deep else []), *profiles]
    return web.json_response({"object": "list", "data": [_model(name) for name in names]})


async def describe_model(request: web.Request) -> web.Response:
    admit(request)
    run_parameters(request, name := request.match_info["model"])
    return web.json_response(_model(name))


def run_parameters(request: web.Request, model: str) -> dict[str, str]:
    profiles = request[SNAPSHOT].config.ai_research.profiles()
    known = {"4got": {}, "4got-deep": {"depth": "deep"}} | {f"4got/{n}": {"profile": n} for n in profiles}
    if model not in known:
        raise Refusal(404, 'There is no such model. Use "4got", or another that /v1/models lists.')
    return known[model]


def _model(name: str) -> dict[str, object]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "4got"}
