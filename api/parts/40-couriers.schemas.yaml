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
