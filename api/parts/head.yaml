openapi: 3.0.3
info:
  title: Nearby
  version: "1"
  description: |
    Who is near, in distance buckets. Everything that one person can observe about another comes from that
    other person's cloaked point.

    Send JSON with `Authorization: Bearer`. Errors are RFC 9457 problems with a stable `code`. A token with the
    `service` role acts for a person by adding `Nearby-Subject`, with `Nearby-Issuer` if it serves several
    issuers and `Nearby-Pool` if the issuer has a pool claim.
servers:
  - url: /
security:
  - token: []
  - token: []
    subject: []
