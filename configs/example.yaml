# Every setting, at its default. Keep only the lines that you change.
# Secrets and the cluster's URLs come from the environment: see docs/configuration.md.

# The embedded store and any generated secret. A relative path in this file is
# taken from the file's folder; with no setting, it is ./nearby-data.
# data_dir: /var/lib/nearby
log_level: info # debug adds a line for each request

server:
  listen: 127.0.0.1:8080
  metrics_listen: "" # serves /metrics with no token; keep it private
  tls_cert_file: ""
  tls_key_file: ""
  # cors_origins: ["http://localhost:3000"]
  read_timeout: 10s
  write_timeout: 30s
  idle_timeout: 1m
  shutdown_timeout: 15s
  max_connections: 10000
  max_in_flight: 1024
  # max_requests_per_second: 40000 # 20,000 for each core

auth: # docs/identity.md
  # issuers: []        # the app's identity providers
  # local: true        # the local issuer is on only while there are none
  # local_acts_for: [] # whose people a local service token acts for
  cache_tokens: 100000

privacy: # docs/privacy.md
  # The four sizes can be raised but not lowered, and only before the first start.
  shift_sigma_m: 170
  cell_m: 400
  jitter_sigma_m: 140
  wide_scale: 5
  bucket_edges_m: [500, 1000, 2000, 5000] # the last is the widest search
  # areas:
  #   - { file: countryside.geojson, rule: wide }
  #   - { file: unsafe.geojson, rule: "off" }

presence:
  lifetime: 15m # after the last position or heartbeat
  datum: wgs84 # of requests that declare none: wgs84, gcj02 or bd09

limits: # for each person
  requests: { per_minute: 300, burst: 150 }
  moves: { per_minute: 90, burst: 20 } # only fixes of 50 m or more
  searches: { per_minute: 60, burst: 60 }
  protections: { per_minute: 120, burst: 200 } # hiding, blocking, leaving, withdrawing, erasing
  courier_positions: { per_minute: 120, burst: 30 }
  backend_requests: { per_minute: 600000, burst: 20000 } # a service or staff token, in its own name

retention: # docs/data.md
  consent_proof_days: 1095 # after the consent ends
  compact_every: 24h # deleted bytes stay in the store's file this long at most

abuse: # docs/abuse.md
  observe_only: false # raise signals, but hold no move and tighten no limit
  tighten_for: 15m
  repeat_after: 10m # between two signals of one kind for one person
  max_speed_kmh: 1400 # faster than anyone travels
  hop_speed_kmh: 90 # faster than anyone travels while turning sharply
  hold_beyond_km: 10 # how far past the possible a move must go to be held
  glitch_km: 200 # how far a phone at rest may jump by itself
  impossible_travel: { count: 3, window: 10m }
  probing: { count: 5, window: 5m }
  circling: { count: 3, window: 5m } # at most 6 accounts
  scraping: { count: 3000, window: 10m }
  mocked_fixes: { count: 3, window: 10m }
  many_blocks: { count: 5, window: 24h }
  many_reports: { count: 3, window: 168h }

staff: # docs/staff.md
  reports_per_day: 20 # that one person can send
  retention:
    signal_days: 90
    report_days: 365
    open_case_days: 90
    closed_case_days: 365
    audit_days: 730
    statistics_days: 400
    activity_days: 35
    inactive_days: 730 # then the person is erased

webhooks: # docs/webhooks.md
  url: "" # needs NEARBY_WEBHOOKS_SECRET
  # events: [] # all of them
  timeout: 15s
  lifetime: 168h # how long a message is tried

console: # docs/console.md
  session_lifetime: 8h
  proxy_header: "" # the header in which an identity-aware proxy sends its JWT
  allow_plain_http: false

couriers: # docs/couriers.md
  lifetime: 2m
  max_accuracy_m: 1000
  max_share_length: 4h
  max_live_shares: 20
  share_retention: 168h

shake: # docs/shake.md
  window: 3s
  radius_m: 5000

valkey: # docs/cluster.md
  ca_file: ""
  allow_persistence: false
  timeout: 2s
  profile_cache_mb: 256
