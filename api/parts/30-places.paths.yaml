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
