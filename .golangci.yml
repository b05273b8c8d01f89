version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [cancelled]
    depguard:
      # The layers of docs/architecture.md. Tests may reach across them.
      rules:
        echo:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/httpapi/**", "!**/internal/console/**", "!$test"]
          deny:
            - { pkg: github.com/labstack/echo, desc: only httpapi and console speak Echo }
        drivers:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/store/**", "!**/internal/valkey/**", "!**/internal/testkit/**", "!$test"]
          deny:
            - { pkg: go.etcd.io/bbolt, desc: use store.DB }
            - { pkg: github.com/jackc/pgx, desc: use store.DB }
            - { pkg: github.com/valkey-io/valkey-go, desc: use the interfaces that internal/valkey implements }
        pure:
          files: ["**/internal/{geo,spatial,dense,percore,person,fault,jsonout}/**", "!$test"]
          list-mode: strict
          allow: [$gostd, nearby/internal/geo, nearby/internal/dense, nearby/internal/fault]
          deny:
            - { pkg: os, desc: these packages do no I/O }
            - { pkg: net, desc: these packages do no I/O }
        blocks:
          files: ["**/internal/{authz,privacy,presence,ratelimit,cursor,fanout}/**", "!$test"]
          list-mode: lax
          allow: [nearby/internal/geo, nearby/internal/spatial, nearby/internal/dense, nearby/internal/person, nearby/internal/fault,
            nearby/internal/privacy, nearby/internal/ratelimit]
          deny:
            - { pkg: nearby/, desc: building blocks know of no record, use case or backend }
        storage:
          files: ["**/internal/store/**", "!$test"]
          list-mode: lax
          allow: [nearby/internal/store, nearby/internal/fault]
          deny:
            - { pkg: nearby/, desc: storage holds no rules }
        records:
          files: ["**/internal/{roster,consent,auditlog,webhook,stats}/**", "!$test"]
          deny:
            - { pkg: nearby/internal/people, desc: records know of no use case }
            - { pkg: nearby/internal/places, desc: records know of no use case }
            - { pkg: nearby/internal/couriers, desc: records know of no use case }
            - { pkg: nearby/internal/safety, desc: records know of no use case }
            - { pkg: nearby/internal/staff, desc: records know of no use case }
        rules:
          files: ["**/internal/{people,places,couriers,abuse,safety,staff,roster,consent,auditlog,webhook,stats}/**", "!$test"]
          deny:
            - { pkg: nearby/api, desc: rules know nothing of HTTP }
            - { pkg: nearby/internal/httpapi, desc: rules know nothing of HTTP }
            - { pkg: nearby/internal/console, desc: rules know nothing of HTTP }
            - { pkg: nearby/internal/store/, desc: rules do not know which backend is below }
            - { pkg: nearby/internal/valkey, desc: rules do not know which backend is below }
            - { pkg: nearby/internal/app, desc: wiring imports rules and not the reverse }
            - { pkg: nearby/internal/config, desc: wiring imports rules and not the reverse }
        transport:
          files: ["**/internal/{httpapi,console}/**", "!$test"]
          deny:
            - { pkg: nearby/internal/store/, desc: handlers call use cases }
            - { pkg: nearby/internal/valkey, desc: handlers call use cases }
            - { pkg: nearby/internal/app, desc: wiring imports handlers and not the reverse }
        product:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/testkit/**", "!$test"]
          deny:
            - { pkg: nearby/internal/testkit, desc: it is for tests }
        schemes:
          files: ["**/internal/**", "!**/internal/audit/**"]
          deny:
            - { pkg: nearby/internal/audit$, desc: the audit's weaker schemes must never be served }
  exclusions:
    presets: [std-error-handling]
issues:
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [nearby]
