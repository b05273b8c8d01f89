package: api
output: api.gen.go
generate:
  models: true
  client: true
compatibility:
  always-prefix-enum-values: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  response-type-suffix: Reply
  skip-response-body-getters: true
  prefer-skip-optional-pointer-on-container-types: true
  type-mapping:
    number:
      default: { type: float64 }
