components:
  securitySchemes:
    token: { type: http, scheme: bearer, bearerFormat: JWT }
    subject:
      type: apiKey
      in: header
      name: Nearby-Subject
      description: With a `service` token, the person to act for.
  parameters:
    PersonID: { name: id, in: path, required: true, description: A person's opaque id., schema: { type: string } }
    PurposeName: { name: purpose, in: path, required: true, schema: { $ref: "#/components/schemas/Purpose" } }
  responses:
    Problem:
      description: A refusal. A 429 or 503 comes with `Retry-After`.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Done:
      description: Done.
