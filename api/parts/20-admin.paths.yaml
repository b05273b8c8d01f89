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
