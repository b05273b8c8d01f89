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
paths:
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
  /v1/me/reports:
    post:
      operationId: reportPerson
      tags: [People]
      summary: Report someone to staff
      description: "The reply is the same whether or not they exist, and for a repeat. Reporting does not block. A suspended person gets 403 `suspended`."
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/PersonReport" } } } }
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/signals:
    get:
      operationId: listSignals
      tags: [Staff safety]
      summary: Signals, newest first
      description: "For `safety`."
      parameters:
        - { name: kind, in: query, schema: { $ref: "#/components/schemas/SignalKind" } }
        - { name: limit, in: query, description: "Rows a page; 50 unless set.", schema: { type: integer, minimum: 1, maximum: 100 } }
        - { name: cursor, in: query, description: "The last page's `next_cursor`.", schema: { type: string } }
      responses:
        "200": { description: A page., content: { application/json: { schema: { $ref: "#/components/schemas/SignalList" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/cases:
    get:
      operationId: listCases
      tags: [Staff safety]
      summary: The queue
      description: "For `safety`. Open cases go by when they opened, and others by when they closed."
      parameters:
        - { name: status, in: query, description: "`open` unless set.", schema: { $ref: "#/components/schemas/CaseStatus" } }
        - { name: oldest_first, in: query, description: "Newest first unless set.", schema: { type: boolean } }
        - { name: limit, in: query, description: "Rows a page; 50 unless set.", schema: { type: integer, minimum: 1, maximum: 100 } }
        - { name: cursor, in: query, description: "The last page's `next_cursor`.", schema: { type: string } }
      responses:
        "200": { description: A page., content: { application/json: { schema: { $ref: "#/components/schemas/CaseQueue" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/cases/{number}:
    parameters: [{ name: number, in: path, required: true, schema: { type: integer, format: uint64 } }]
    get:
      operationId: getCase
      tags: [Staff safety]
      summary: A case, its person and its events
      description: "For `safety`."
      parameters:
        - { name: limit, in: query, description: "Rows a page; 50 unless set.", schema: { type: integer, minimum: 1, maximum: 100 } }
        - { name: cursor, in: query, description: "The last page's `next_cursor`.", schema: { type: string } }
      responses:
        "200": { description: The case., content: { application/json: { schema: { $ref: "#/components/schemas/CaseFile" } } } }
        default: { $ref: "#/components/responses/Problem" }
    patch:
      operationId: decideCase
      tags: [Staff safety]
      summary: Close a case, or open it again
      description: "For `safety`. Only a person's latest case can be opened again."
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/CaseDecision" } } } }
      responses:
        "200": { description: The case., content: { application/json: { schema: { $ref: "#/components/schemas/SafetyCase" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/people/lookup:
    post:
      operationId: lookUpPerson
      tags: [Staff consent]
      summary: Find a person by subject or id
      description: "For `privacy` and `safety`. The audit log gets the id, never the subject."
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/PersonLookup" } } } }
      responses:
        "200": { description: The person., content: { application/json: { schema: { $ref: "#/components/schemas/StaffPerson" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/people/{id}:
    parameters: [{ $ref: "#/components/parameters/PersonID" }]
    get:
      operationId: getPerson
      tags: [Staff consent]
      summary: What staff may know of a person
      description: "For `privacy` and `safety`. Any id has a view; `on_record` says whether anyone is behind it."
      responses:
        "200": { description: The person., content: { application/json: { schema: { $ref: "#/components/schemas/StaffPerson" } } } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: erasePerson
      tags: [Staff consent]
      summary: Erase a person
      description: "For `privacy`."
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/people/{id}/timeline:
    parameters: [{ $ref: "#/components/parameters/PersonID" }]
    get:
      operationId: getTimeline
      tags: [Staff safety]
      summary: Signals, reports and decisions about a person, newest first
      description: "For `safety`."
      parameters:
        - { name: limit, in: query, description: "Rows a page; 50 unless set.", schema: { type: integer, minimum: 1, maximum: 100 } }
        - { name: cursor, in: query, description: "The last page's `next_cursor`.", schema: { type: string } }
      responses:
        "200": { description: A page., content: { application/json: { schema: { $ref: "#/components/schemas/Timeline" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/people/{id}/suspension:
    parameters: [{ $ref: "#/components/parameters/PersonID" }]
    put:
      operationId: suspendPerson
      tags: [Staff safety]
      summary: Suspend a person
      description: "For `safety`. It takes effect before this returns, outlasts erasure, and closes their open case as actioned."
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/SafetyMeasure" } } } }
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: unsuspendPerson
      tags: [Staff safety]
      summary: Lift a suspension
      description: "For `safety`."
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/people/{id}/hiding:
    parameters: [{ $ref: "#/components/parameters/PersonID" }]
    put:
      operationId: hidePerson
      tags: [Staff safety]
      summary: Quietly hide a person
      description: "For `safety`. Like a suspension, except that they can go on browsing and are not told."
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/SafetyMeasure" } } } }
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: unhidePerson
      tags: [Staff safety]
      summary: Lift a hiding
      description: "For `safety`."
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/explain:
    get:
      operationId: explainVisibility
      tags: [Staff safety]
      summary: Why can't the viewer see the target?
      description: "For `safety`. It gives the first rule that applies, judged on cloaked points, and never a distance."
      parameters:
        - { name: viewer, in: query, required: true, description: "A person's id.", schema: { type: string } }
        - { name: target, in: query, required: true, description: "A person's id.", schema: { type: string } }
      responses:
        "200": { description: The answer., content: { application/json: { schema: { $ref: "#/components/schemas/Explanation" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/people/{id}/consents:
    parameters: [{ $ref: "#/components/parameters/PersonID" }]
    get:
      operationId: getPersonConsents
      tags: [Staff consent]
      summary: A person's consent history, and what stood at one time
      description: "For `privacy`."
      parameters:
        - { name: as_of, in: query, description: "An RFC 3339 time, or a date for the end of that day in UTC. Now unless set.", schema: { type: string } }
      responses:
        "200": { description: The consents., content: { application/json: { schema: { $ref: "#/components/schemas/ConsentRecord" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/people/{id}/consents/{purpose}:
    parameters: [{ $ref: "#/components/parameters/PersonID" }, { $ref: "#/components/parameters/PurposeName" }]
    delete:
      operationId: withdrawPersonConsent
      tags: [Staff consent]
      summary: Withdraw a consent on a person's behalf
      description: "For `privacy`. No route lets staff grant one."
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/people/{id}/export:
    parameters: [{ $ref: "#/components/parameters/PersonID" }]
    get:
      operationId: exportPerson
      tags: [Staff consent]
      summary: Everything held on a person, without coordinates
      description: "For `privacy`."
      responses:
        "200": { description: The export., content: { application/json: { schema: { $ref: "#/components/schemas/PersonExport" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/notices:
    get:
      operationId: listNoticeUptake
      tags: [Staff consent]
      summary: Every notice, with its uptake
      description: "For `privacy`."
      responses:
        "200": { description: The notices., content: { application/json: { schema: { $ref: "#/components/schemas/UptakeList" } } } }
        default: { $ref: "#/components/responses/Problem" }
    post:
      operationId: publishNotice
      tags: [Staff consent]
      summary: Publish a version of a notice
      description: "For `privacy`. A notice cannot be changed or removed afterwards."
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/NoticeDraft" } } } }
      responses:
        "200": { description: The notice., content: { application/json: { schema: { $ref: "#/components/schemas/Notice" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/ledger:
    get:
      operationId: exportLedger
      tags: [Staff consent]
      summary: The consent ledger as CSV
      description: "For `privacy`. If the export fails midway, the connection breaks."
      parameters:
        - { name: from, in: query, description: "The first date in UTC, or an RFC 3339 time.", schema: { type: string } }
        - { name: to, in: query, description: "The last date in UTC, or an RFC 3339 time.", schema: { type: string } }
        - { name: purpose, in: query, schema: { $ref: "#/components/schemas/Purpose" } }
      responses:
        "200": { description: The file., content: { text/csv: { schema: { type: string } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/overview:
    get:
      operationId: getOverview
      tags: [Staff operations]
      summary: The deployment in figures
      description: "For all staff. It names nobody."
      parameters:
        - { name: days, in: query, description: "30 unless set.", schema: { type: integer, minimum: 1, maximum: 366 } }
      responses:
        "200": { description: The figures., content: { application/json: { schema: { $ref: "#/components/schemas/Overview" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/audit:
    get:
      operationId: listAudit
      tags: [Staff operations]
      summary: The audit log, newest first
      description: "`admin` reads all of it, and other staff their own entries."
      parameters:
        - { name: actor, in: query, description: "A member of staff's id.", schema: { type: string } }
        - { name: person, in: query, description: "A person's id.", schema: { type: string } }
        - { name: limit, in: query, description: "Rows a page; 50 unless set.", schema: { type: integer, minimum: 1, maximum: 100 } }
        - { name: cursor, in: query, description: "The last page's `next_cursor`.", schema: { type: string } }
      responses:
        "200": { description: A page., content: { application/json: { schema: { $ref: "#/components/schemas/AuditPage" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/audit/verify:
    post:
      operationId: verifyAudit
      tags: [Staff operations]
      summary: Check the audit log's chain
      description: "For all staff. A broken chain is a 200 with `intact` false."
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/AuditCheck" } } } }
      responses:
        "200": { description: The verdict., content: { application/json: { schema: { $ref: "#/components/schemas/AuditVerdict" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/webhooks:
    get:
      operationId: getOutbox
      tags: [Staff operations]
      summary: The state of webhook delivery
      description: "For `admin`."
      responses:
        "200": { description: The state., content: { application/json: { schema: { $ref: "#/components/schemas/OutboxHealth" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/admin/compact:
    post:
      operationId: compactStore
      tags: [Staff operations]
      summary: Clear erased data out of the store's files
      description: "For `admin`. It returns once that is done."
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/places:
    get:
      operationId: listCollections
      tags: [Places]
      summary: List the collections
      description: For `service` and `admin`.
      responses:
        "200": { description: The collections., content: { application/json: { schema: { $ref: "#/components/schemas/CollectionList" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/places/{collection}:
    parameters:
      - { name: collection, in: path, required: true, schema: { $ref: "#/components/schemas/CollectionName" } }
    get:
      operationId: getCollection
      tags: [Places]
      summary: Count a collection's places
      responses:
        "200": { description: The collection., content: { application/json: { schema: { $ref: "#/components/schemas/CollectionSummary" } } } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: dropCollection
      tags: [Places]
      summary: Delete a collection and its places
      description: For `service` and `admin`.
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/places/{collection}/search:
    parameters:
      - { name: collection, in: path, required: true, schema: { $ref: "#/components/schemas/CollectionName" } }
    post:
      operationId: searchPlaces
      tags: [Places]
      summary: Search a collection
      description: In order of distance on the sphere. Filters apply before the limit.
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/PlaceSearch" } } } }
      responses:
        "200":
          description: A page of places.
          content:
            application/json: { schema: { $ref: "#/components/schemas/PlacePage" } }
            application/geo+json: { schema: { $ref: "#/components/schemas/PlaceFeatures" } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/places/{collection}/fetch:
    parameters:
      - { name: collection, in: path, required: true, schema: { $ref: "#/components/schemas/CollectionName" } }
    post:
      operationId: fetchPlaces
      tags: [Places]
      summary: Fetch places by id
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/PlaceFetch" } } } }
      responses:
        "200":
          description: The places in the order asked for.
          content:
            application/json: { schema: { $ref: "#/components/schemas/PlacePage" } }
            application/geo+json: { schema: { $ref: "#/components/schemas/PlaceFeatures" } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/places/{collection}/list:
    parameters:
      - { name: collection, in: path, required: true, schema: { $ref: "#/components/schemas/CollectionName" } }
    post:
      operationId: listPlaces
      tags: [Places]
      summary: List a collection in order of id
      description: For `service` and `admin`. Gives 500 places a page.
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/PlaceListing" } } } }
      responses:
        "200":
          description: A page of places.
          content:
            application/json: { schema: { $ref: "#/components/schemas/PlacePage" } }
            application/geo+json: { schema: { $ref: "#/components/schemas/PlaceFeatures" } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/places/{collection}/batch:
    parameters:
      - { name: collection, in: path, required: true, schema: { $ref: "#/components/schemas/CollectionName" } }
    post:
      operationId: putPlaces
      tags: [Places]
      summary: Create or replace many places
      description: For `service` and `admin`. The batch is saved whole or not at all.
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/PlaceBatch" } } } }
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/places/{collection}/{id}:
    parameters:
      - { name: collection, in: path, required: true, schema: { $ref: "#/components/schemas/CollectionName" } }
      - { name: id, in: path, required: true, description: "The place's id, percent-encoded.", schema: { type: string } }
    put:
      operationId: putPlace
      tags: [Places]
      summary: Create or replace a place
      description: For `service` and `admin`. Creates the collection if need be.
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/PlaceInput" } } } }
      responses:
        "200": { description: The place as saved., content: { application/json: { schema: { $ref: "#/components/schemas/Place" } } } }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: getPlace
      tags: [Places]
      summary: Fetch a place
      parameters:
        - { name: datum, in: query, schema: { $ref: "#/components/schemas/Datum" } }
        - { name: format, in: query, schema: { $ref: "#/components/schemas/PlaceFormat" } }
      responses:
        "200":
          description: The place.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Place" } }
            application/geo+json: { schema: { $ref: "#/components/schemas/PlaceFeature" } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deletePlace
      tags: [Places]
      summary: Delete a place
      description: For `service` and `admin`.
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/distance:
    post:
      operationId: measureDistance
      tags: [Places]
      summary: The distance between two places or points
      description: On the WGS-84 ellipsoid, to a millimetre.
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/DistanceQuery" } } } }
      responses:
        "200": { description: The distance., content: { application/json: { schema: { $ref: "#/components/schemas/Distance" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/imports:
    post:
      operationId: beginImport
      tags: [Places]
      summary: Begin an all-or-nothing import
      description: For `service` and `admin`. One that goes unused for an hour is abandoned.
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/ImportTarget" } } } }
      responses:
        "200": { description: The import., content: { application/json: { schema: { $ref: "#/components/schemas/PlaceImport" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/imports/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: string } }
    delete:
      operationId: abortImport
      tags: [Places]
      summary: Abandon an import that is not committed
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/imports/{id}/batch:
    parameters:
      - { name: id, in: path, required: true, schema: { type: string } }
    post:
      operationId: stageImport
      tags: [Places]
      summary: Add places to an import
      description: No search sees them before the commit.
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/PlaceBatch" } } } }
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/imports/{id}/commit:
    parameters:
      - { name: id, in: path, required: true, schema: { type: string } }
    post:
      operationId: commitImport
      tags: [Places]
      summary: Commit an import
      description: The first call makes the import certain. Repeat it until no batch is pending, or leave the rest to the server.
      responses:
        "200": { description: What is left to do., content: { application/json: { schema: { $ref: "#/components/schemas/ImportProgress" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/me/courier:
    put:
      operationId: enrolCourier
      tags: [Couriers]
      summary: Enrol a courier
      description: "Only for `service`, acting for the person with `Nearby-Subject`. It grants no consent."
      responses:
        "200": { description: Enrolled., content: { application/json: { schema: { $ref: "#/components/schemas/CourierStanding" } } } }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: getCourier
      tags: [Couriers]
      summary: The caller's standing as a courier
      responses:
        "200": { description: The standing., content: { application/json: { schema: { $ref: "#/components/schemas/CourierStanding" } } } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: unenrolCourier
      tags: [Couriers]
      summary: End an enrolment
      description: "For the backend or the courier. It ends the shift and its shares."
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/me/courier/shift:
    put:
      operationId: startShift
      tags: [Couriers]
      summary: Start a shift
      description: "Needs enrolment and consent to `courier`. The person is out of people nearby until the shift ends."
      responses:
        "200": { description: On shift., content: { application/json: { schema: { $ref: "#/components/schemas/CourierStanding" } } } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: endShift
      tags: [Couriers]
      summary: End a shift
      description: "The position is forgotten, and every share has ended, before this returns."
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/me/courier/position:
    put:
      operationId: putCourierPosition
      tags: [Couriers]
      summary: Report a courier's position
      description: "As often as once a second. `visible` and `reason` are about customers' searches; dispatch and shares get every fix that is `moved`."
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Position" } } } }
      responses:
        "200": { description: What became of it., content: { application/json: { schema: { $ref: "#/components/schemas/Receipt" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/couriers/nearby:
    post:
      operationId: searchCouriers
      tags: [Couriers]
      summary: Couriers near a point, in buckets
      description: "For any person. The point is not kept. `radius_m` rounds up to a bucket edge; the default and the most is the last edge."
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/CourierSearch" } } } }
      responses:
        "200": { description: A page., content: { application/json: { schema: { $ref: "#/components/schemas/CourierPage" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/couriers/dispatch:
    post:
      operationId: dispatchCouriers
      tags: [Couriers]
      summary: The exact nearest couriers
      description: "For `service`. `Nearby-Issuer` and `Nearby-Pool` choose the pool. `radius_m` is 20,000 by default, and at most 200,000."
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/CourierSearch" } } } }
      responses:
        "200": { description: A page., content: { application/json: { schema: { $ref: "#/components/schemas/DispatchPage" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/shares:
    post:
      operationId: grantShare
      tags: [Couriers]
      summary: Let a customer follow a courier
      description: "For `service`. The courier must be on shift."
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/ShareOffer" } } } }
      responses:
        "200": { description: The share., content: { application/json: { schema: { $ref: "#/components/schemas/Share" } } } }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: listShares
      tags: [Couriers]
      summary: The live shares that the caller holds as a customer
      responses:
        "200": { description: The shares., content: { application/json: { schema: { $ref: "#/components/schemas/ShareList" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/shares/{id}:
    parameters: [{ name: id, in: path, required: true, description: The share's id., schema: { type: string } }]
    get:
      operationId: getShare
      tags: [Couriers]
      summary: A share, and the courier's position
      description: "For its customer or `service`."
      parameters:
        - { name: datum, in: query, schema: { $ref: "#/components/schemas/Datum" } }
      responses:
        "200": { description: The share., content: { application/json: { schema: { $ref: "#/components/schemas/Share" } } } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: revokeShare
      tags: [Couriers]
      summary: Revoke a share
      description: "For `service` or its customer. Open streams close, and no later position reaches them."
      responses:
        "204": { $ref: "#/components/responses/Done" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/shares/{id}/ticket:
    parameters: [{ name: id, in: path, required: true, description: The share's id., schema: { type: string } }]
    post:
      operationId: createShareTicket
      tags: [Couriers]
      summary: A ticket for a browser's EventSource
      description: "It opens this share's stream for up to 10 minutes, and does nothing else."
      responses:
        "200": { description: The ticket., content: { application/json: { schema: { $ref: "#/components/schemas/ShareTicket" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/shares/{id}/events:
    parameters: [{ name: id, in: path, required: true, description: The share's id., schema: { type: string } }]
    get:
      operationId: followShare
      tags: [Couriers]
      summary: Follow a share as server-sent events
      description: "Send a token or a `ticket`. A `position` event holds a CourierPosition, `lost` says that it has expired, and the last event, `end`, has a `reason`."
      security: [{ token: [] }, { token: [], subject: [] }, {}]
      parameters:
        - { name: ticket, in: query, schema: { type: string } }
        - { name: datum, in: query, schema: { $ref: "#/components/schemas/Datum" } }
      responses:
        "200": { description: The stream., content: { text/event-stream: { schema: { type: string } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/shakes:
    post:
      operationId: shake
      tags: [Shake]
      summary: Shake
      description: "Needs consent to `shake`. Read the matches after `ready_in_ms`."
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Position" } } } }
      responses:
        "200": { description: The shake., content: { application/json: { schema: { $ref: "#/components/schemas/ShakeReceipt" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/shakes/{id}:
    parameters: [{ name: id, in: path, required: true, description: The shake's id., schema: { type: string } }]
    get:
      operationId: getShakeMatches
      tags: [Shake]
      summary: Who shook at the same time
      description: "Nearest first, from cloaked point to cloaked point."
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 100, default: 20 } }
        - { name: cursor, in: query, schema: { type: string } }
      responses:
        "200": { description: A page., content: { application/json: { schema: { $ref: "#/components/schemas/ShakeMatches" } } } }
        default: { $ref: "#/components/responses/Problem" }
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
  schemas:
    Problem:
      type: object
      required: [title, status, code, detail]
      properties:
        title: { type: string }
        status: { type: integer }
        code: { type: string, description: "Stable, for programs.", example: consent_required }
        detail: { type: string, description: The cause in words. }
        field: { type: string, description: The request field at fault., x-go-type-skip-optional-pointer: true }
    Status:
      type: object
      required: [status]
      properties:
        status: { type: string, example: ok }
    Datum:
      type: string
      enum: [wgs84, gcj02, bd09]
      description: The system that coordinates are written in. The default is the deployment's.
    Purpose: { type: string, enum: [nearby, shake, courier] }
    Precision:
      type: string
      enum: [standard, wide]
      description: Shown about 300 m off, or about 1.5 km.
    Card:
      type: object
      nullable: true
      description: JSON that the app shows for a person, such as a nickname. At most 1,024 bytes, nested at most 8 deep.
      x-go-type: json.RawMessage
      x-omitempty: true
      x-go-type-skip-optional-pointer: true
    Tags:
      type: array
      maxItems: 16
      items: { type: string, minLength: 1, maxLength: 64 }
      x-go-type-skip-optional-pointer: true
    Notice:
      type: object
      required: [purpose, version, text, reconsent]
      properties:
        purpose: { $ref: "#/components/schemas/Purpose" }
        version: { type: string }
        text: { type: string }
        reconsent: { type: boolean, description: Whether this notice ended the consents to earlier ones. }
        published_at: { type: string, format: date-time }
    NoticeList:
      type: object
      required: [notices]
      properties:
        notices: { type: array, items: { $ref: "#/components/schemas/Notice" } }
    ConsentGrant:
      type: object
      required: [notice_version]
      properties:
        notice_version: { type: string, example: "1" }
        source: { type: string, maxLength: 64, description: "Where it was given, such as a screen's name. It outlasts erasure, so it must name nobody.", x-go-type-skip-optional-pointer: true }
    ConsentState:
      type: object
      required: [granted, current_notice_version]
      properties:
        granted: { type: boolean, description: False also when a newer notice needs consent again. }
        notice_version: { type: string, description: What they last agreed to., x-go-type-skip-optional-pointer: true }
        granted_at: { type: string, format: date-time }
        current_notice_version: { type: string }
    Unseen:
      type: string
      description: Why others cannot see the caller.
      enum: [consent_required, consent_outdated, suspended, hidden, paused, on_shift, not_present, off_in_area]
    Account:
      type: object
      required: [id, hidden, precision, tags, consents, present, visible, suspended]
      properties:
        id: { type: string, description: "Opaque, stable and URL-safe." }
        hidden: { type: boolean }
        paused_until: { type: string, format: date-time }
        precision: { $ref: "#/components/schemas/Precision" }
        tags: { $ref: "#/components/schemas/Tags" }
        card: { $ref: "#/components/schemas/Card" }
        consents: { type: object, description: By purpose., additionalProperties: { $ref: "#/components/schemas/ConsentState" } }
        present: { type: boolean, description: Whether the server holds a position. }
        expires_at: { type: string, format: date-time }
        visible: { type: boolean }
        reason: { $ref: "#/components/schemas/Unseen" }
        suspended: { type: boolean }
        suspended_until: { type: string, format: date-time }
    AccountPatch:
      type: object
      properties:
        hidden: { type: boolean }
        paused_until:
          type: string
          format: date-time
          nullable: true
          description: Hidden until then, at most a year ahead. Null ends a pause.
          x-go-type: nullable.Nullable[time.Time]
          x-go-type-import: { path: github.com/oapi-codegen/nullable }
          x-go-type-skip-optional-pointer: true
          x-omitempty: true
        precision: { $ref: "#/components/schemas/Precision" }
        tags:
          type: array
          maxItems: 16
          items: { type: string, minLength: 1, maxLength: 64 }
          description: Replaces all tags. Others can filter by them, and so learn them.
          x-go-type: "[]string"
        card: { $ref: "#/components/schemas/Card" }
    Position:
      type: object
      description: Other fields, such as a phone's `speed`, are ignored.
      required: [lat, lon]
      properties:
        lat: { type: number, minimum: -90, maximum: 90, example: 52.52, x-go-type: "*float64" }
        lon: { type: number, minimum: -180, maximum: 180, example: 13.405, x-go-type: "*float64" }
        accuracy_m: { type: number, minimum: 0, nullable: true, description: Zero or null is unknown., x-go-type-skip-optional-pointer: true }
        age_ms: { type: number, minimum: 0, nullable: true, description: How long ago the phone measured it., x-go-type-skip-optional-pointer: true }
        datum: { $ref: "#/components/schemas/Datum" }
        mocked: { type: boolean, description: The phone's own flag., x-go-type-skip-optional-pointer: true }
    Receipt:
      type: object
      required: [result, visible, expires_in_s]
      properties:
        result:
          type: string
          enum: [moved, unchanged, stale, held]
          description: "`stale` is older than a fix already taken, and is ignored. `held` is an impossible jump, which the next fix can confirm."
        visible: { type: boolean }
        reason: { $ref: "#/components/schemas/Unseen" }
        expires_in_s: { type: integer }
    TagFilter:
      type: object
      properties:
        any: { $ref: "#/components/schemas/Tags" }
        all: { $ref: "#/components/schemas/Tags" }
        none: { $ref: "#/components/schemas/Tags" }
    NearbySearch:
      type: object
      properties:
        radius_m: { type: number, minimum: 0, example: 2000, description: Rounds up to a bucket edge. The default and the most is the last edge. }
        limit: { type: integer, minimum: 1, maximum: 100, default: 20 }
        cursor: { type: string, description: "A page's `next_cursor`, sent with the same `tags` within 10 minutes.", x-go-type-skip-optional-pointer: true }
        tags: { $ref: "#/components/schemas/TagFilter" }
        exclude: { type: array, maxItems: 1000, items: { type: string }, description: Ids to leave out. }
    Neighbour:
      type: object
      required: [id, bucket_m]
      properties:
        id: { type: string }
        bucket_m: { type: integer, description: The upper edge of the bucket that holds the distance to their cloaked point. }
        card: { $ref: "#/components/schemas/Card" }
        subject: { type: string, description: Only for the app's backend., x-go-type-skip-optional-pointer: true }
        issuer: { type: string, description: Only for the app's backend., x-go-type-skip-optional-pointer: true }
    NearbyPage:
      type: object
      required: [people]
      properties:
        people: { type: array, items: { $ref: "#/components/schemas/Neighbour" } }
        next_cursor: { type: string, description: Absent on the last page., x-go-type-skip-optional-pointer: true }
    BlockList:
      type: object
      required: [blocks]
      properties:
        blocks: { type: array, items: { $ref: "#/components/schemas/BlockEntry" } }
    BlockEntry:
      type: object
      required: [id, at]
      properties:
        id: { type: string }
        at: { type: string, format: date-time }
    ResolveRequest:
      type: object
      description: At most 1,000 ids and subjects together.
      properties:
        ids: { type: array, items: { type: string } }
        subjects: { type: array, items: { type: string } }
        issuer: { type: string, description: The name of the subjects' issuer., x-go-type-skip-optional-pointer: true }
    NameList:
      type: object
      required: [people]
      properties:
        people: { type: array, items: { $ref: "#/components/schemas/PersonName" } }
    PersonName:
      type: object
      required: [id, issuer, subject]
      properties:
        id: { type: string }
        issuer: { type: string }
        subject: { type: string }
    PersonExport:
      type: object
      description: It never shows who blocked or reported the person. One made by staff holds no coordinates.
      required: [id, exported_at, settings, consent_history, blocks, features]
      additionalProperties: true
      properties:
        id: { type: string }
        issuer: { type: string }
        subject: { type: string }
        exported_at: { type: string, format: date-time }
        settings: { type: object }
        consents: { type: object }
        consent_history: { type: array, items: { type: object } }
        blocks: { type: array, items: { $ref: "#/components/schemas/BlockEntry" } }
        presence: { type: object, description: "The last fix and the cloaked point, while present." }
        features: { type: object, description: What each other feature holds. }
    SignalKind: { type: string, enum: [impossible_travel, probing, circling, scraping, mocked_fixes, many_blocks, many_reports] }
    ReportReason: { type: string, enum: [harassment, stalking, spam, impersonation, underage, inappropriate, other] }
    CaseStatus: { type: string, enum: [open, dismissed, actioned] }
    TimelineEventType: { type: string, enum: [signal, report, case_dismissed, case_actioned, case_reopened, suspended, unsuspended, hidden, unhidden] }
    PersonReport:
      type: object
      required: [id, reason]
      properties:
        id: { type: string, description: "Whom to report." }
        reason: { $ref: "#/components/schemas/ReportReason" }
        text: { type: string, description: "For staff. At most 1,000 characters.", x-go-type-skip-optional-pointer: true }
    TimelineEvent:
      type: object
      required: [person, type, at]
      properties:
        person: { type: string }
        type: { $ref: "#/components/schemas/TimelineEventType" }
        at: { type: string, format: date-time }
        case: { type: integer }
        kind: { $ref: "#/components/schemas/SignalKind" }
        evidence: { type: string, description: "Why the signal was raised, in words. It holds no coordinates.", x-go-type-skip-optional-pointer: true }
        target: { type: string, description: "Whom the person was circling.", x-go-type-skip-optional-pointer: true }
        others: { type: array, items: { type: string }, description: "The accounts that circled with them." }
        reporter: { type: string, x-go-type-skip-optional-pointer: true }
        reason: { $ref: "#/components/schemas/ReportReason" }
        follow_up: { type: boolean, description: "The case had already counted this reporter.", x-go-type-skip-optional-pointer: true }
        text: { type: string, description: "Free text from the reporter or from staff.", x-go-type-skip-optional-pointer: true }
        staff: { type: string, description: "The id of the member of staff who acted.", x-go-type-skip-optional-pointer: true }
        staff_name: { type: string, x-go-type-skip-optional-pointer: true }
        until: { type: string, format: date-time }
    SignalList:
      type: object
      required: [signals]
      properties:
        signals: { type: array, items: { $ref: "#/components/schemas/TimelineEvent" } }
        next_cursor: { type: string, description: "Absent on the last page.", x-go-type-skip-optional-pointer: true }
    Timeline:
      type: object
      required: [events]
      properties:
        events: { type: array, items: { $ref: "#/components/schemas/TimelineEvent" } }
        next_cursor: { type: string, description: "Absent on the last page.", x-go-type-skip-optional-pointer: true }
    SafetyCase:
      type: object
      required: [number, person, status, opened_at, updated_at, reporters]
      properties:
        number: { type: integer }
        person: { type: string }
        status: { $ref: "#/components/schemas/CaseStatus" }
        opened_at: { type: string, format: date-time }
        updated_at: { type: string, format: date-time }
        closed_at: { type: string, format: date-time }
        signals: { type: object, additionalProperties: { type: integer }, description: "How many of each kind." }
        reporters: { type: integer, description: "How many different people reported." }
    CaseCounts:
      type: object
      required: [open, dismissed, actioned]
      properties:
        open: { type: integer }
        dismissed: { type: integer }
        actioned: { type: integer }
    CaseQueue:
      type: object
      required: [cases, counts]
      properties:
        cases: { type: array, items: { $ref: "#/components/schemas/SafetyCase" } }
        counts: { $ref: "#/components/schemas/CaseCounts" }
        next_cursor: { type: string, description: "Absent on the last page.", x-go-type-skip-optional-pointer: true }
    CaseFile:
      type: object
      required: [case, person, events]
      properties:
        case: { $ref: "#/components/schemas/SafetyCase" }
        person: { $ref: "#/components/schemas/StaffPerson" }
        events: { type: array, items: { $ref: "#/components/schemas/TimelineEvent" } }
        next_cursor: { type: string, description: "Absent on the last page.", x-go-type-skip-optional-pointer: true }
    CaseDecision:
      type: object
      required: [status]
      properties:
        status: { $ref: "#/components/schemas/CaseStatus" }
        note: { type: string, description: "At most 1,000 characters.", x-go-type-skip-optional-pointer: true }
    SafetyMeasure:
      type: object
      required: [reason]
      properties:
        reason: { type: string, description: "At most 1,000 characters. The person never sees it, and erasing them deletes it." }
        until: { type: string, format: date-time, description: "With none, the measure stands until it is lifted." }
    StandingMeasure:
      type: object
      required: [since, reason]
      properties:
        since: { type: string, format: date-time }
        until: { type: string, format: date-time }
        reason: { type: string, description: "Empty without the `safety` role, and after erasure." }
    Explanation:
      type: object
      required: [visible]
      properties:
        visible: { type: boolean }
        rule: { type: string, description: "Such as `blocked`, `consent_required`, `hidden_by_staff`, `not_present` or `out_of_range`.", x-go-type-skip-optional-pointer: true }
        of: { type: string, description: "Whom the rule is about; for a block, who made it. `hidden_by_staff` of the viewer means that range was not judged, and they may see the target.", x-go-type-skip-optional-pointer: true }
    PersonLookup:
      type: object
      required: [query]
      properties:
        query: { type: string, description: "A subject or an id." }
        issuer: { type: string, description: "The subject's issuer. The default is the first that the caller's own issuer acts for.", x-go-type-skip-optional-pointer: true }
    StaffIdentity:
      type: object
      required: [issuer, subject]
      properties:
        issuer: { type: string }
        subject: { type: string }
    StaffPerson:
      type: object
      description: "`hiding` and `cases` are for the `safety` role."
      required: [id, on_record, present, settings, consents, blocks, courier]
      properties:
        id: { type: string }
        on_record: { type: boolean }
        identity: { $ref: "#/components/schemas/StaffIdentity" }
        pool: { type: string, x-go-type-skip-optional-pointer: true }
        created_at: { type: string, format: date-time }
        present: { type: boolean }
        last_active: { type: string, format: date-time, description: "The start of a day in UTC." }
        settings: { type: object }
        consents: { type: array, items: { $ref: "#/components/schemas/ConsentStanding" } }
        blocks: { type: integer, description: "How many people they have blocked." }
        courier: { type: boolean }
        suspension: { $ref: "#/components/schemas/StandingMeasure" }
        hiding: { $ref: "#/components/schemas/StandingMeasure" }
        cases: { type: array, items: { $ref: "#/components/schemas/SafetyCase" }, description: "The latest 20." }
    ConsentStanding:
      type: object
      required: [purpose, granted, outdated]
      properties:
        purpose: { $ref: "#/components/schemas/Purpose" }
        granted: { type: boolean }
        outdated: { type: boolean, description: "They had agreed, but a newer notice needed consent again." }
        notice_version: { type: string, x-go-type-skip-optional-pointer: true }
        granted_at: { type: string, format: date-time }
    LedgerEntry:
      type: object
      required: [person, action, at, actor, source]
      properties:
        person: { type: string }
        purpose: { $ref: "#/components/schemas/Purpose" }
        action: { type: string, description: "`granted`, `withdrawn`, or `erased`, which has no purpose and no notice." }
        notice_version: { type: string, x-go-type-skip-optional-pointer: true }
        at: { type: string, format: date-time }
        actor: { type: string, description: "`person`, `service`, `staff` or `system`." }
        actor_id: { type: string, x-go-type-skip-optional-pointer: true }
        source: { type: string }
    ConsentRecord:
      type: object
      required: [as_of, consents, history]
      properties:
        as_of: { type: string, format: date-time }
        consents: { type: array, items: { $ref: "#/components/schemas/ConsentStanding" } }
        history: { type: array, items: { $ref: "#/components/schemas/LedgerEntry" }, description: "Oldest first." }
    NoticeDraft:
      type: object
      required: [purpose, version, text]
      properties:
        purpose: { $ref: "#/components/schemas/Purpose" }
        version: { type: string }
        text: { type: string }
        reconsent: { type: boolean, description: "Whether consent to earlier notices stops counting, at once.", x-go-type-skip-optional-pointer: true }
    NoticeUptake:
      type: object
      required: [purpose, version, number, text, reconsent, current, in_force, people, share]
      properties:
        purpose: { $ref: "#/components/schemas/Purpose" }
        version: { type: string }
        number: { type: integer }
        text: { type: string }
        reconsent: { type: boolean }
        published_at: { type: string, format: date-time }
        current: { type: boolean }
        in_force: { type: boolean, description: "Whether consent to it still counts." }
        people: { type: integer, description: "How many people's standing consent is to it." }
        share: { type: number, description: "Of all standing consents to the purpose, from 0 to 1." }
    UptakeList:
      type: object
      required: [notices]
      properties:
        notices: { type: array, items: { $ref: "#/components/schemas/NoticeUptake" } }
    UniquePeople:
      type: object
      description: "Estimates for one day, and for the 7 and 30 days that end with it."
      required: [daily, weekly, monthly]
      properties:
        daily: { type: integer }
        weekly: { type: integer }
        monthly: { type: integer }
    ReturnCount:
      type: object
      description: "How many of the people present on a day were present again exactly so many days later."
      required: [after_days, cohort, returned]
      properties:
        after_days: { type: integer }
        cohort: { type: integer }
        returned: { type: integer }
    OverviewDay:
      type: object
      required: [date, daily, weekly, monthly, new, returns, signals, reports, cases_opened, granted, withdrawn]
      properties:
        date: { type: string, format: date-time }
        daily: { type: integer }
        weekly: { type: integer }
        monthly: { type: integer }
        new: { type: integer }
        returns: { type: array, items: { $ref: "#/components/schemas/ReturnCount" }, description: "Only those whose later day is over." }
        signals: { type: object, additionalProperties: { type: integer } }
        reports: { type: integer }
        cases_opened: { type: integer }
        granted: { type: object, additionalProperties: { type: integer }, description: "By purpose." }
        withdrawn: { type: object, additionalProperties: { type: integer }, description: "By purpose." }
    Overview:
      type: object
      required: [present, on_record, cases, uniques, returns, days]
      properties:
        present: { type: integer }
        on_record: { type: integer }
        cases: { $ref: "#/components/schemas/CaseCounts" }
        uniques: { $ref: "#/components/schemas/UniquePeople" }
        returns: { type: array, items: { $ref: "#/components/schemas/ReturnCount" }, description: "Summed over the days, and at least the last 90." }
        days: { type: array, items: { $ref: "#/components/schemas/OverviewDay" }, description: "In UTC, ending with today." }
    AuditEntry:
      type: object
      required: [number, at, actor, roles, action]
      properties:
        number: { type: integer }
        at: { type: string, format: date-time }
        actor: { type: string }
        actor_name: { type: string, x-go-type-skip-optional-pointer: true }
        roles: { type: array, items: { type: string } }
        action: { type: string }
        person: { type: string, x-go-type-skip-optional-pointer: true }
        others: { type: array, items: { type: string }, description: "Who else was shown." }
        detail: { type: string, x-go-type-skip-optional-pointer: true }
    AuditPage:
      type: object
      required: [entries]
      properties:
        entries: { type: array, items: { $ref: "#/components/schemas/AuditEntry" } }
        next_cursor: { type: string, description: "Absent on the last page.", x-go-type-skip-optional-pointer: true }
    AuditCheck:
      type: object
      properties:
        checkpoint: { type: string, description: "That of an earlier verdict.", x-go-type-skip-optional-pointer: true }
    AuditVerdict:
      type: object
      required: [intact, checked, pruned]
      properties:
        intact: { type: boolean }
        checked: { type: integer }
        pruned: { type: integer, description: "Entries that retention removed." }
        broken_at: { type: integer }
        problem: { type: string, x-go-type-skip-optional-pointer: true }
        checkpoint: { type: string, description: "Keep it outside the store, and send it with the next check.", x-go-type-skip-optional-pointer: true }
    OutboxHealth:
      type: object
      required: [configured, backlog, delivered, dropped]
      properties:
        configured: { type: boolean }
        backlog: { type: integer }
        delivered: { type: integer }
        dropped: { type: integer, description: "Messages whose lifetime ran out." }
        last_success_at: { type: string, format: date-time }
        last_failure_at: { type: string, format: date-time }
        last_error: { type: string, x-go-type-skip-optional-pointer: true }
    CollectionName:
      type: string
      maxLength: 64
      description: "Letters, digits and underscores, with any of `-`, `.` and `:` after the first."
      example: stores
    CollectionSummary:
      type: object
      required: [name, count]
      properties:
        name: { $ref: "#/components/schemas/CollectionName" }
        count: { type: integer }
    CollectionList:
      type: object
      required: [collections]
      properties:
        collections: { type: array, items: { $ref: "#/components/schemas/CollectionSummary" } }
    LengthUnit: { type: string, enum: [m, km, mi, ft] }
    PlaceFormat: { type: string, enum: [json, geojson], description: GeoJSON comes as `application/geo+json`. }
    PlaceAttributes:
      type: object
      maxProperties: 256
      additionalProperties: true
      description: Any JSON, nested at most 8 deep. Filters see texts, numbers, booleans and the items of lists.
      example: { type: pickup, open: true, rating: 4.5 }
      x-go-type-skip-optional-pointer: true
    PlaceInput:
      type: object
      required: [lat, lon]
      description: At most 32 KiB in all.
      properties:
        id: { type: string, description: "Up to 256 bytes. Required in a batch, and otherwise the same as in the path.", x-go-type-skip-optional-pointer: true }
        lat: { type: number, minimum: -90, maximum: 90 }
        lon: { type: number, minimum: -180, maximum: 180 }
        name: { type: string, description: "Up to 1,024 bytes.", x-go-type-skip-optional-pointer: true }
        attributes: { $ref: "#/components/schemas/PlaceAttributes" }
        delivery_radius_m: { type: number, minimum: 0, description: Absent or 0 if the place does not deliver., x-go-type-skip-optional-pointer: true }
        datum: { $ref: "#/components/schemas/Datum" }
    PlaceBatch:
      type: object
      required: [places]
      description: At most 1 MiB. The datum is that of the places which declare none.
      properties:
        places: { type: array, minItems: 1, maxItems: 2000, items: { $ref: "#/components/schemas/PlaceInput" } }
        datum: { $ref: "#/components/schemas/Datum" }
    Place:
      type: object
      required: [id, name, lat, lon, geohash, attributes]
      properties:
        id: { type: string }
        name: { type: string }
        lat: { type: number }
        lon: { type: number }
        geohash: { type: string, description: The standard 12 characters of the WGS-84 point. }
        attributes: { $ref: "#/components/schemas/PlaceAttributes" }
        delivery_radius_m: { type: number, x-go-type-skip-optional-pointer: true }
        distance_m: { type: number, description: "In a search, from its start, to a millimetre.", x-go-type-skip-optional-pointer: true }
        distance: { type: number, description: "The same in the search's unit, if it names one.", x-go-type-skip-optional-pointer: true }
    PlacePage:
      type: object
      required: [places]
      properties:
        places: { type: array, items: { $ref: "#/components/schemas/Place" } }
        next_cursor: { type: string, description: Absent on the last page., x-go-type-skip-optional-pointer: true }
        missing: { type: array, items: { type: string }, description: "In a fetch, the ids that have no place." }
    PlaceFeature:
      type: object
      required: [type, id, geometry, properties]
      properties:
        type: { type: string, example: Feature }
        id: { type: string }
        geometry:
          type: object
          required: [type, coordinates]
          properties:
            type: { type: string, example: Point }
            coordinates: { type: array, minItems: 2, maxItems: 2, items: { type: number }, description: "Longitude, then latitude." }
        properties: { type: object, additionalProperties: true, description: The other fields of a Place. }
    PlaceFeatures:
      type: object
      required: [type, features]
      properties:
        type: { type: string, example: FeatureCollection }
        features: { type: array, items: { $ref: "#/components/schemas/PlaceFeature" } }
        next_cursor: { type: string, x-go-type-skip-optional-pointer: true }
        missing: { type: array, items: { type: string } }
    PlaceBox:
      type: object
      description: Four edges, which cross 180 degrees if west is above east. Or a width and height in `unit`, around the start.
      properties:
        south: { type: number }
        west: { type: number }
        north: { type: number }
        east: { type: number }
        width: { type: number, minimum: 0 }
        height: { type: number, minimum: 0 }
    PlaceSearch:
      type: object
      description: Starts from `lat` and `lon`, from the place `from`, or from the middle of a box's edges. All else narrows it.
      example: { lat: 52.52, lon: 13.405, radius_m: 2000, where: { type: pickup, open: true } }
      properties:
        lat: { type: number }
        lon: { type: number }
        from: { type: string, description: The id of a place in the collection., x-go-type-skip-optional-pointer: true }
        radius_m: { type: number, minimum: 0 }
        radius: { type: number, minimum: 0, description: In `unit`. }
        box: { $ref: "#/components/schemas/PlaceBox" }
        unit: { $ref: "#/components/schemas/LengthUnit" }
        delivers: { type: boolean, description: Only places whose `delivery_radius_m` reaches the start., x-go-type-skip-optional-pointer: true }
        where:
          type: object
          maxProperties: 32
          additionalProperties: true
          description: For each attribute a value, a list of up to 100 values, or an object of `eq`, `in`, `min`, `max`, `gte`, `lte`, `gt` and `lt`.
        order: { type: string, enum: [nearest, farthest] }
        limit: { type: integer, minimum: 1, maximum: 100, default: 20 }
        cursor: { type: string, description: Send it with the same search., x-go-type-skip-optional-pointer: true }
        datum: { $ref: "#/components/schemas/Datum" }
        format: { $ref: "#/components/schemas/PlaceFormat" }
    PlaceFetch:
      type: object
      required: [ids]
      properties:
        ids: { type: array, minItems: 1, maxItems: 100, items: { type: string } }
        datum: { $ref: "#/components/schemas/Datum" }
        format: { $ref: "#/components/schemas/PlaceFormat" }
    PlaceListing:
      type: object
      properties:
        cursor: { type: string, x-go-type-skip-optional-pointer: true }
        datum: { $ref: "#/components/schemas/Datum" }
        format: { $ref: "#/components/schemas/PlaceFormat" }
    Spot:
      type: object
      description: A point, or a place.
      properties:
        lat: { type: number }
        lon: { type: number }
        collection: { type: string, x-go-type-skip-optional-pointer: true }
        id: { type: string, x-go-type-skip-optional-pointer: true }
    DistanceQuery:
      type: object
      required: [from, to]
      properties:
        from: { $ref: "#/components/schemas/Spot" }
        to: { $ref: "#/components/schemas/Spot" }
        unit: { $ref: "#/components/schemas/LengthUnit" }
        datum: { $ref: "#/components/schemas/Datum" }
    Distance:
      type: object
      required: [distance_m, distance]
      properties:
        distance_m: { type: number }
        distance: { type: number, description: In `unit`. }
    ImportTarget:
      type: object
      required: [collection]
      properties:
        collection: { $ref: "#/components/schemas/CollectionName" }
    PlaceImport:
      type: object
      required: [id]
      properties:
        id: { type: string }
    ImportProgress:
      type: object
      required: [pending_batches]
      properties:
        pending_batches: { type: integer }
    CourierStanding:
      type: object
      required: [id, enrolled_at, on_shift]
      properties:
        id: { type: string, description: "Their id as a courier, which cannot be linked to their id as a person." }
        enrolled_at: { type: string, format: date-time }
        on_shift: { type: boolean }
    CourierSearch:
      type: object
      required: [lat, lon]
      properties:
        lat: { type: number, minimum: -90, maximum: 90, example: 52.52, x-go-type: "*float64" }
        lon: { type: number, minimum: -180, maximum: 180, example: 13.405, x-go-type: "*float64" }
        datum: { $ref: "#/components/schemas/Datum" }
        radius_m: { type: number, minimum: 0, example: 2000 }
        limit: { type: integer, minimum: 1, maximum: 100, default: 20 }
        cursor: { type: string, description: "A page's `next_cursor`, sent with the same point and radius within 10 minutes.", x-go-type-skip-optional-pointer: true }
    CourierPage:
      type: object
      required: [couriers]
      properties:
        couriers: { type: array, items: { $ref: "#/components/schemas/NearCourier" } }
        next_cursor: { type: string, description: Absent on the last page., x-go-type-skip-optional-pointer: true }
    NearCourier:
      type: object
      required: [id, bucket_m]
      additionalProperties: false
      properties:
        id: { type: string }
        bucket_m: { type: integer, description: The upper edge of the bucket that holds the distance to their cloaked point. }
    CourierPosition:
      type: object
      required: [lat, lon, age_ms]
      properties:
        lat: { type: number }
        lon: { type: number }
        accuracy_m: { type: number, description: Absent if unknown., x-go-type-skip-optional-pointer: true }
        age_ms: { type: integer, format: int64, description: How long before this reply the phone measured it. }
    DispatchPage:
      type: object
      required: [couriers]
      properties:
        couriers: { type: array, items: { $ref: "#/components/schemas/LocatedCourier" } }
        next_cursor: { type: string, description: Absent on the last page., x-go-type-skip-optional-pointer: true }
    LocatedCourier:
      type: object
      required: [id, issuer, subject, distance_m, position]
      properties:
        id: { type: string }
        issuer: { type: string }
        subject: { type: string }
        distance_m: { type: number }
        position: { $ref: "#/components/schemas/CourierPosition" }
        mocked: { type: boolean, description: The phone's own flag., x-go-type-skip-optional-pointer: true }
    ShareParty:
      type: object
      required: [subject]
      properties:
        subject: { type: string }
        issuer: { type: string, description: By default the first that the backend acts for., x-go-type-skip-optional-pointer: true }
    ShareOffer:
      type: object
      required: [courier, customer]
      properties:
        courier: { $ref: "#/components/schemas/ShareParty" }
        customer: { $ref: "#/components/schemas/ShareParty" }
        expires_in_s: { type: integer, minimum: 1, default: 3600, description: "At most `couriers.max_share_length`." }
        order:
          type: string
          maxLength: 256
          description: Makes a retry safe. While a share for the same order, courier and customer is live, that one is returned.
          x-go-type-skip-optional-pointer: true
    Share:
      type: object
      required: [id, courier_id, state, granted_at, expires_at]
      properties:
        id: { type: string }
        courier_id: { type: string }
        state: { type: string, enum: [live, revoked, expired, ended], description: "`ended` is any other cause, such as the end of the shift." }
        granted_at: { type: string, format: date-time }
        expires_at: { type: string, format: date-time }
        position: { $ref: "#/components/schemas/CourierPosition" }
    ShareList:
      type: object
      required: [shares]
      properties:
        shares: { type: array, items: { $ref: "#/components/schemas/Share" } }
    ShareTicket:
      type: object
      required: [ticket, path, expires_at]
      properties:
        ticket: { type: string }
        path: { type: string, description: "The stream's path on this server, with the ticket in it." }
        expires_at: { type: string, format: date-time }
    ShakeReceipt:
      type: object
      required: [result]
      properties:
        result: { type: string, enum: [shaken, held], description: "`held` is an impossible jump. It has no id, and another shake can confirm it." }
        id: { type: string, x-go-type-skip-optional-pointer: true }
        ready_in_ms: { type: integer, format: int64, description: When the matches can be read., x-go-type-skip-optional-pointer: true }
        expires_in_ms: { type: integer, format: int64, description: When they no longer can., x-go-type-skip-optional-pointer: true }
    ShakeMatches:
      type: object
      required: [ready, people]
      properties:
        ready: { type: boolean, description: "Until it is true, `people` is empty." }
        ready_in_ms: { type: integer, format: int64, x-go-type-skip-optional-pointer: true }
        people: { type: array, items: { $ref: "#/components/schemas/Neighbour" } }
        next_cursor: { type: string, description: Absent on the last page., x-go-type-skip-optional-pointer: true }
