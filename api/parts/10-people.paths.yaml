  /healthz:
    get:
      operationId: health
      tags: [Operations]
      summary: Is the process alive?
      security: []
      responses:
        "200": { description: It is., content: { application/json: { schema: { $ref: "#/components/schemas/Status" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /readyz:
    get:
      operationId: ready
      tags: [Operations]
      summary: Can this node serve?
      security: []
      responses:
        "200": { description: It can., content: { application/json: { schema: { $ref: "#/components/schemas/Status" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /metrics:
    get:
      operationId: metrics
      tags: [Operations]
      summary: Prometheus metrics
      description: For `admin`. No label names a person or a cell.
      responses:
        "200": { description: The metrics., content: { text/plain: { schema: { type: string } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/notices:
    get:
      operationId: listNotices
      tags: [Consent]
      summary: The notice to show for each purpose
      responses:
        "200": { description: The notices., content: { application/json: { schema: { $ref: "#/components/schemas/NoticeList" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/me/consents/{purpose}:
    parameters: [{ $ref: "#/components/parameters/PurposeName" }]
    put:
      operationId: grantConsent
      tags: [Consent]
      summary: Consent to a purpose
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/ConsentGrant" } } } }
      responses:
        "200": { description: Recorded., content: { application/json: { schema: { $ref: "#/components/schemas/ConsentState" } } } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: withdrawConsent
      tags: [Consent]
      summary: Withdraw a consent
      description: The person is gone from every result before this returns.
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/me:
    get:
      operationId: getMe
      tags: [People]
      summary: The caller's id, settings and consents
      description: Works before any consent, and stores nothing.
      responses:
        "200": { description: The account., content: { application/json: { schema: { $ref: "#/components/schemas/Account" } } } }
        default: { $ref: "#/components/responses/Problem" }
    patch:
      operationId: updateMe
      tags: [People]
      summary: Change settings
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/AccountPatch" } } } }
      responses:
        "200": { description: The account., content: { application/json: { schema: { $ref: "#/components/schemas/Account" } } } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: eraseMe
      tags: [Rights]
      summary: Erase the caller
      description: What stays, under the opaque id, is other people's blocks, a standing measure of staff, and time-limited proof of consent.
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/me/export:
    get:
      operationId: exportMe
      tags: [Rights]
      summary: Everything held on the caller
      responses:
        "200": { description: The export., content: { application/json: { schema: { $ref: "#/components/schemas/PersonExport" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/me/position:
    put:
      operationId: putPosition
      tags: [People]
      summary: Report a position
      description: A move under 50 m from the last accepted fix only refreshes the heartbeat.
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Position" } } } }
      responses:
        "200": { description: What became of it., content: { application/json: { schema: { $ref: "#/components/schemas/Receipt" } } } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deletePosition
      tags: [People]
      summary: Leave, and have the last fix forgotten
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/me/heartbeat:
    post:
      operationId: heartbeat
      tags: [People]
      summary: Stay present
      description: Answers 409 `not_present` after expiry or a restart. Send a position then.
      responses:
        "200": { description: Still present., content: { application/json: { schema: { $ref: "#/components/schemas/Receipt" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/nearby:
    post:
      operationId: searchNearby
      tags: [People]
      summary: Who is near the caller
      description: Nearest first, from the caller's own position. Someone hidden or absent cannot browse.
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/NearbySearch" } } } }
      responses:
        "200": { description: A page., content: { application/json: { schema: { $ref: "#/components/schemas/NearbyPage" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/me/blocks:
    get:
      operationId: listBlocks
      tags: [People]
      summary: Whom the caller has blocked
      responses:
        "200": { description: The blocks., content: { application/json: { schema: { $ref: "#/components/schemas/BlockList" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/me/blocks/{id}:
    parameters: [{ $ref: "#/components/parameters/PersonID" }]
    put:
      operationId: block
      tags: [People]
      summary: Block someone
      description: Neither sees the other from then on. A person can block at most 10,000 others.
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: unblock
      tags: [People]
      summary: Unblock someone
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/people/resolve:
    post:
      operationId: resolvePeople
      tags: [People]
      summary: Turn subjects into ids, and ids into subjects
      description: For `service`. An id that is not on record is left out.
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/ResolveRequest" } } } }
      responses:
        "200": { description: "The subjects' ids, then the ids' subjects.", content: { application/json: { schema: { $ref: "#/components/schemas/NameList" } } } }
        default: { $ref: "#/components/responses/Problem" }
