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
