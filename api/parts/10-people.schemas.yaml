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
