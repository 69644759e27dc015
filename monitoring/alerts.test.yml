# promtool test rules monitoring/alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a healthy instance is quiet
    interval: 1m
    input_series:
      - {series: 'up{job="4got"}', values: 1x130}
      - {series: 'fourgot_service_copies{of="gateway"}', values: 1x130}
      - {series: 'fourgot_http_requests_total{route="/search", code="200"}', values: 0+100x130}
      - {series: 'fourgot_http_requests_total{route="/search", code="503"}', values: 0+1x130}
      - {series: 'fourgot_queue_depth{service="search-worker"}', values: 3x130}
      - {series: 'fourgot_first_results_seconds_bucket{delivery="streamed", le="1"}', values: 0+10x130}
      - {series: 'fourgot_first_results_seconds_bucket{delivery="streamed", le="+Inf"}', values: 0+10x130}
      - {series: 'fourgot_engine_requests_total{engine="bing", outcome="empty"}', values: 0+10x130}
      - {series: 'fourgot_engine_requests_total{engine="bing", outcome="timeout"}', values: 0+1x130}
      - {series: 'fourgot_plugin_state{plugin="mine", state="disabled"}', values: 0x130}
      - {series: 'fourgot_mcp_server_up{server="notes", replica="1"}', values: 0x130}
      - {series: 'fourgot_mcp_server_up{server="notes", replica="2"}', values: 1x130}
      - {series: 'fourgot_model_requests_total{outcome="ok"}', values: 0+1x130}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 2h, exp_samples: []}

  - name: each alert fires
    interval: 1m
    input_series:
      - {series: 'up{job="4got"}', values: 0x130}
      - {series: 'fourgot_service_copies{of="mcp-bridge"}', values: 0x130}
      - {series: 'fourgot_http_requests_total{route="/search", code="503"}', values: 0+10x130}
      - {series: 'fourgot_queue_depth{service="search-worker"}', values: 400x130}
      - {series: 'fourgot_first_results_seconds_bucket{delivery="streamed", le="2"}', values: 0x130}
      - {series: 'fourgot_first_results_seconds_bucket{delivery="streamed", le="3"}', values: 0+10x130}
      - {series: 'fourgot_first_results_seconds_bucket{delivery="streamed", le="+Inf"}', values: 0+10x130}
      - {series: 'fourgot_engine_requests_total{engine="bing", outcome="blocked"}', values: 0+1x130}
      - {series: 'fourgot_plugin_state{plugin="mine", state="disabled"}', values: 1x130}
      - {series: 'fourgot_mcp_server_up{server="notes"}', values: 0x130}
      - {series: 'fourgot_model_requests_total{outcome="key"}', values: 0+1x130}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 2h
        exp_samples: [{labels: "{}", value: 9}]
