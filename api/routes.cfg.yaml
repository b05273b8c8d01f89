package: routes
output: ../internal/httpapi/routes/routes.gen.go
generate:
  echo-server: true
additional-imports:
  - { package: nearby/api, alias: . }
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  type-mapping:
    number:
      default: { type: float64 }
