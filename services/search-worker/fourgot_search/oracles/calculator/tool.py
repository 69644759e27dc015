"""The research agent's `calculate` tool: arithmetic, or else a conversion of units."""

from fourgot_search.oracles import calculator, units
from fourgot_search.oracles._contract import Query


async def calculate(text: str) -> str:
    """The result, or a sentence that starts with "error: "."""
    conversion = units.recognise(Query.read(text))
    answer = await units.convert(conversion) if conversion else None
    return "; ".join([answer.text, *map(str, answer.remarks)]) if answer else calculator.calculate(text)
