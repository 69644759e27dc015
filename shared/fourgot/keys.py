"""Every name that 4got uses in Redis. Each key expires, or is bounded and says how."""

from arq.constants import job_key_prefix

# Channels

HEARTBEATS = "4got:heartbeats"
PLUGIN_DISABLED = "4got:plugins:disabled"
STOP_RUN = "4got:runs:stop"
QUESTION_LIKELY = "4got:question-likely"  # someone has searched, so the agent may load its models


def inbox(instance: str) -> str:
    return f"4got:inbox:{instance}"


def run_events(run: str) -> str:
    return f"4got:run:{run}:events"


# Queues. Whoever serves a queue also subscribes to its name, which is how a caller knows they are there.


def calls(service_or_instance: str) -> str:
    return f"4got:calls:{service_or_instance}"


def jobs(service: str) -> str:
    return f"4got:jobs:{service}"


def job(job_id: str) -> str:
    return job_key_prefix + job_id


def doorbell(consumer: str) -> str:
    return f"4got:doorbell:{consumer}"


def durable_jobs(service: str) -> str:
    return f"4got:durable-jobs:{service}"


# Operating

PROBE = "4got:probe"
LAST_RELOAD = "4got:last-reload"


def form_outcome(page: str, name: str) -> str:
    """What a form of the admin panel led to."""
    return f"4got:form-outcome:{page}:{name}"


# Rate limits and pacing


def rate_limit(kind: str, who: str) -> str:
    return f"4got:rate-limit:{kind}:{who}"


# Research

LIVE_RUNS = "4got:runs:live"


def run_log(run: str) -> str:
    return f"4got:run:{run}:log"


def run_state(run: str) -> str:
    return f"4got:run:{run}:state"


def deleted_thread(thread: str) -> str:
    """A deletion that the database has not taken yet."""
    return f"4got:thread:{thread}:deleted"


def visitor_run(digest: str) -> str:
    """The run that a visitor last started for one question."""
    return f"4got:visitor-run:{digest}"


def unsaved_tokens(day: str) -> str:
    """By account, the model tokens that the database has not taken."""
    return f"4got:unsaved-tokens:{day}"


def model_quirks(digest: str) -> str:
    """What a provider's errors have taught about one model."""
    return f"4got:model:{digest}"


# Plugins

DISABLED_PLUGINS = "4got:plugins:disabled-versions"


# Search

CACHE_INDEX = "4got:cache:index"
CACHE_SIZE = "4got:cache:size"


def cached(owner: str, digest: str) -> str:
    """An entry of the cache; also the channel on which whoever fetches it shares it."""
    return f"4got:cache:{owner}:{digest}"


def history(engine: str) -> str:
    return f"4got:engine:{engine}:requests"


def resumed(engine: str) -> str:
    return f"4got:engine:{engine}:resumed"


def strikes(engine: str) -> str:
    return f"4got:engine:{engine}:strikes"


def suspension(engine_or_upstream: str) -> str:
    return f"4got:engine:{engine_or_upstream}:paused"
