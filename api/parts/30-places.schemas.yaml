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
