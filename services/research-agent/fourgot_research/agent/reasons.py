"""What the visitor is told when a model fails. What its provider said goes to the admin alone."""

from fourgot_research.llm.errors import Kind

REASONS: dict[Kind, str] = {
    "key": "The model's provider refused this instance's API key.",
    "credit": "This instance's credit with the model's provider is used up.",
    "model": "The provider does not have the configured model.",
    "rate-limit": "The model's rate limit was reached.",
    "budget": "Today's token budget is used up.",
    "unreachable": "The model could not be reached.",
    "silent": "The model did not answer in time.",
    "overflow": "The model's context window is too small.",
    "no-tools": "The model cannot call tools.",
    "bad-call": "The model could not call its tools.",
    "broken": "The model's server failed.",
    "refused": "The model's provider refused the request.",
    "empty": "The model wrote no answer.",
    "loop": "The model kept repeating itself.",
}

# By the reply's finish_reason: for the visitor, and for the admin.
CUT_OFF = {
    "length": ("The answer was cut off at the model's output limit.", "max-output-tokens was reached."),
    "content_filter": (
        "The answer was cut off by the content filter of the model's provider.",
        "The reply ended with finish_reason content_filter.",
    ),
}
