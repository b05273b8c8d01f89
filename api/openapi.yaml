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
