# For benchmarks only. Every rate and admission limit is out of reach, and abuse
# monitoring only observes. Every check still runs, and the cloak is unchanged.
server:
  max_connections: 1000000
  max_in_flight: 1000000
  max_requests_per_second: 1000000000
limits:
  requests: &unreachable { per_minute: 1e12, burst: 1000000000 }
  moves: *unreachable
  searches: *unreachable
  protections: *unreachable
  courier_positions: *unreachable
  backend_requests: *unreachable
abuse:
  observe_only: true
staff:
  reports_per_day: 1000000000
couriers:
  max_live_shares: 1000
