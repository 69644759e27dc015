"""The plugins' states and counts, read when Prometheus asks, so that a hook call pays nothing for them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from fourgot_plugins.hooks.plugin import Plugin, State


@dataclass(frozen=True)
class PluginCollector(Collector):
    plugins: Callable[[], Iterable[Plugin]]

    def collect(self) -> Iterator[Metric]:
        by_plugin, by_hook, by_state = ["plugin"], ["plugin", "hook"], ["plugin", "state"]
        calls = CounterMetricFamily("fourgot_plugin_calls", "Calls of a plugin's hooks", labels=by_hook)
        seconds = CounterMetricFamily(
            "fourgot_plugin_seconds", "Time that a plugin's code has run", labels=by_hook
        )
        drops = CounterMetricFamily("fourgot_plugin_drops", "Results that a plugin removed", labels=by_plugin)
        errors = CounterMetricFamily(
            "fourgot_plugin_errors", "Failures in loading or in a hook", labels=by_plugin
        )
        states = GaugeMetricFamily(
            "fourgot_plugin_state", "1 for the state that a plugin is in", labels=by_state
        )
        for plugin in self.plugins():
            for hook, count in plugin.counts.calls.items():
                calls.add_metric([plugin.id, hook], count)
                seconds.add_metric([plugin.id, hook], plugin.counts.seconds[hook])
            drops.add_metric([plugin.id], plugin.counts.drops)
            errors.add_metric([plugin.id], plugin.counts.errors)
            for state in get_args(State):
                states.add_metric([plugin.id, state], state == plugin.state)
        yield from (calls, seconds, drops, errors, states)
