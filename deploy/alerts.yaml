# Prometheus rules, for a scrape job named nearby. docs/operations.md says what to do about each.
groups:
  - name: nearby
    rules:
      - alert: NearbyDown
        expr: up{job="nearby"} == 0 or absent(up{job="nearby"})
        for: 2m
        labels: { severity: page }
        annotations: { summary: A node does not answer. }

      # A status first appears with a count of one, which increase() alone would miss.
      - alert: NearbyProtectionFailing
        expr: |
          nearby_http_request_seconds_count{status=~"5..", route=~"DELETE /v1/(me|shares).*|PATCH /v1/me|PUT /v1/me/blocks/:id|PUT /v1/admin/people/.*"} > 0
          unless nearby_http_request_seconds_count == nearby_http_request_seconds_count offset 10m
        labels: { severity: page }
        annotations: { summary: "A withdrawal, block, hiding or suspension failed." }

      - alert: NearbyErrors
        expr: |
          sum by (instance) (rate(nearby_http_request_seconds_count{status=~"5.."}[5m]))
          / sum by (instance) (rate(nearby_http_request_seconds_count[5m])) > 0.02
        for: 5m
        labels: { severity: page }
        annotations: { summary: Over 2% of requests fail or are shed. }

      - alert: NearbySlowSearches
        expr: |
          histogram_quantile(0.99, sum by (instance, le) (rate(nearby_http_request_seconds_bucket{route="POST /v1/nearby"}[5m]))) > 0.1
        for: 15m
        labels: { severity: ticket }
        annotations: { summary: Over 1% of searches take more than 100 ms. }

      - alert: NearbyProviderDown
        expr: nearby_issuers_down > 0
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: An identity provider's keys cannot be fetched. }

      - alert: NearbyClockStepped
        expr: nearby_clock_refused_seconds != 0
        labels: { severity: page }
        annotations: { summary: The system clock stepped by more than a day. }

      - alert: NearbyJobFailing
        expr: increase(nearby_job_failures_total[30m]) > 1
        for: 30m
        labels: { severity: ticket }
        annotations: { summary: Background work keeps failing. }

      - alert: NearbyWebhooksStuck
        expr: min_over_time(nearby_webhooks_backlog[30m]) > 0 and nearby_webhooks_backlog >= nearby_webhooks_backlog offset 30m
        for: 15m
        labels: { severity: ticket }
        annotations: { summary: The app is not taking its webhooks. }

      - alert: NearbyWebhooksDropped
        expr: increase(nearby_webhooks_dropped_total[1h]) > 0
        labels: { severity: page }
        annotations: { summary: The app never heard of some events. }

      - alert: NearbyAbuseEvidenceDropped
        expr: rate(nearby_abuse_dropped_total[10m]) > 0
        for: 30m
        labels: { severity: ticket }
        annotations: { summary: Abuse monitoring cannot keep up. }

      - alert: NearbyFilesRunningOut
        expr: process_open_fds{job="nearby"} / process_max_fds{job="nearby"} > 0.8
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: A node is near its limit of open files. }
