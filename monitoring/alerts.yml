groups:
  - name: 4got
    rules:
      - alert: FourgotUnreachable
        expr: absent(up{job="4got"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Prometheus reaches no 4got process.

      - alert: FourgotServiceDown
        expr: max by (of) (fourgot_service_copies) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.of }} is running. If that goes for all five, Redis is away.

      - alert: FourgotRequestsFailing
        expr: >
          sum(rate(fourgot_http_requests_total{code=~"5..", route!="/readyz"}[5m]))
          / sum(rate(fourgot_http_requests_total{route!~"/metrics|/healthz|/readyz|/static"}[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail. See /admin and the gateway's log."

      - alert: FourgotQueueGrowing
        expr: max by (service) (fourgot_queue_depth) > 50
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Requests are waiting for the {{ $labels.service }}. Run more copies of it.

      - alert: FourgotSearchSlow
        expr: >
          histogram_quantile(0.9,
          sum by (le) (rate(fourgot_first_results_seconds_bucket{delivery="streamed"}[10m]))) > 2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One search in ten shows nothing for 2 s. /admin has each engine's latency.

      - alert: FourgotEngineFailing
        expr: >
          sum by (engine) (increase(fourgot_engine_requests_total{outcome!~"ok|empty"}[1h]))
          / sum by (engine) (increase(fourgot_engine_requests_total[1h])) > 0.5
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.engine }} fails most requests. `4got doctor` names the cause."

      - alert: FourgotPluginDisabled
        expr: max by (plugin) (fourgot_plugin_state{state="disabled"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The plugin {{ $labels.plugin }} is disabled. /admin has its error.

      - alert: FourgotMcpServerDown
        expr: max by (server) (fourgot_mcp_server_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No bridge reaches the MCP server {{ $labels.server }}. /admin has its last output.

      - alert: FourgotModelFailing
        expr: >
          sum(increase(fourgot_model_requests_total{outcome!="ok"}[30m]))
          / sum(increase(fourgot_model_requests_total[30m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The model fails most requests, so research only quotes. /admin/runs has the cause.
