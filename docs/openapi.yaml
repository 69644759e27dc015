openapi: 3.1.0
info:
  title: 4got
  version: "1"
  description: >-
    Search, in the shape of SearXNG's JSON API, and research, as server-sent events.
    A token is needed only where the operator sets `require`. See api.md and research-api.md.
servers:
  - url: http://127.0.0.1:8080
security:
  - {}
  - bearer: []
  - key: []
  - basic: []

paths:
  /search: &search
    get:
      summary: Search
      parameters:
        - name: q
          in: query
          required: true
          schema: &q {type: string, maxLength: 2000, description: "May begin or end with !engine, !category or :lang."}
        - name: format
          in: query
          schema: &format {enum: [html, json], default: html}
        - name: categories
          in: query
          schema: &categories {type: string, description: "Comma list of general, images, videos, news, science, it."}
        - name: engines
          in: query
          schema: &engines {type: string, description: "Comma list of ids, names or shortcuts."}
        - name: pageno
          in: query
          schema: &pageno {type: integer, minimum: 1, maximum: 100, default: 1}
        - name: language
          in: query
          schema: &language {type: string, default: all, examples: [all, auto, de, pt-BR]}
        - name: time_range
          in: query
          schema: &time_range {enum: ["", day, week, month, year]}
        - name: safesearch
          in: query
          schema: &safesearch {enum: [0, 1, 2], default: 1}
        - name: timeout_limit
          in: query
          schema: &timeout_limit {type: number, exclusiveMinimum: 0, description: "Seconds. It can only shorten the deadline."}
      responses: &search_responses
        "200":
          description: The results, also when every engine failed.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Search"}
            text/html:
              schema: {type: string}
        "302":
          description: The query held an external bang; with format=json, one written `!!name`.
          headers:
            Location: {schema: {type: string}}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Refused"}
        "403": {$ref: "#/components/responses/Refused"}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
    post:
      summary: Search, with the same fields in a form. They win over those in the URL.
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                q: *q
                format: *format
                categories: *categories
                engines: *engines
                pageno: *pageno
                language: *language
                time_range: *time_range
                safesearch: *safesearch
                timeout_limit: *timeout_limit
      responses: *search_responses

  /: *search

  /autocompleter:
    get:
      summary: Complete a query, a bang or a language
      parameters:
        - {name: q, in: query, required: true, schema: *q}
        - {name: lang, in: query, schema: {type: string}}
        - {name: X-Requested-With, in: header, description: Gives the bare list., schema: {const: XMLHttpRequest}}
      responses:
        "200":
          description: At most ten whole queries.
          content:
            application/x-suggestions+json:
              schema:
                type: array
                minItems: 5
                items: false
                prefixItems:
                  - {type: string, description: What was typed.}
                  - {$ref: "#/components/schemas/Strings", description: The completions.}
                  - {$ref: "#/components/schemas/Strings", description: What each bang or language stands for.}
                  - {const: []}
                  - {const: {}}
            application/json:
              schema: {$ref: "#/components/schemas/Strings"}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Refused"}
        "429": {$ref: "#/components/responses/Later"}

  /config:
    get:
      summary: The instance and its engines
      responses:
        "200":
          description: The description.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Config"}
        "401": {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Later"}

  /opensearch.xml:
    get:
      summary: The description from which a browser adds this search engine
      responses:
        "200":
          description: OpenSearch 1.1.
          content:
            application/opensearchdescription+xml:
              schema: {type: string}
        "401": {$ref: "#/components/responses/Refused"}

  /api/v1/research:
    get:
      summary: Research a question. The filters of /search apply too.
      parameters:
        - {name: q, in: query, description: Needed unless resuming., schema: *q}
        - {name: parent, in: query, description: The run that this question follows up., schema: {type: string}}
        - &resume {name: Last-Event-ID, in: header, description: Resumes a run after that event., schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Events"}
        "204": {description: The run had ended at the given event.}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Refused"}
        "403": {$ref: "#/components/responses/Refused"}
        "404": {$ref: "#/components/responses/Refused"}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}

  /api/v1/research/{run}/events:
    get:
      summary: Follow a run that has been started, from its beginning
      parameters:
        - {name: run, in: path, required: true, schema: {type: string}}
        - *resume
      responses:
        "200": {$ref: "#/components/responses/Events"}
        "204": {description: The run had ended at the given event.}
        "401": {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Later"}

  /healthz:
    get:
      summary: Whether the gateway is alive
      security: []
      responses:
        "200": {$ref: "#/components/responses/OK"}

  /readyz:
    get:
      summary: Whether all five services are there
      security: []
      responses:
        "200": {$ref: "#/components/responses/OK"}
        "503":
          description: What is missing.
          content:
            text/plain:
              schema: {type: string}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    key: {type: apiKey, in: header, name: X-API-Key}
    basic: {type: http, scheme: basic, description: The token is the name or the password.}

  responses:
    OK:
      description: All is well.
      content:
        text/plain:
          schema: {const: OK}
    Events:
      description: >-
        `message`, `done` (Markdown) and `error` carry plain text; `eta` carries {"seconds", "job"}.
        Exactly one `done` or `error` ends the stream. Other events may be ignored.
      content:
        text/event-stream:
          schema: {type: string, pattern: "\\nevent: (done|error)\\n(data: .*\\n)+\\n$"}
    Refused:
      description: The reason, as a sentence. A request for a page gets it as a page.
      content: &reason
        application/json:
          schema:
            type: object
            required: [error]
            additionalProperties: false
            properties:
              error: {type: string}
        text/html:
          schema: {type: string}
    Later:
      description: Over a limit, or a service is away or overloaded.
      headers:
        Retry-After: {description: Seconds., schema: {type: integer}}
      content: *reason

  schemas:
    Strings:
      type: array
      items: {type: string}
    Category:
      enum: [general, images, videos, news, science, it]
    Link:
      type: string
      description: Absolute, or empty where there is none.
      pattern: "^([Hh][Tt][Tt][Pp][Ss]?://|$)"

    Search:
      type: object
      additionalProperties: false
      required: [query, results, answers, corrections, infoboxes, suggestions, unresponsive_engines]
      properties:
        query: {type: string, description: Without its bangs and language.}
        results:
          type: array
          description: Best first.
          items: {$ref: "#/components/schemas/Result"}
        answers: {$ref: "#/components/schemas/Strings"}
        corrections: {$ref: "#/components/schemas/Strings", description: Always empty.}
        suggestions: {$ref: "#/components/schemas/Strings", description: Always empty.}
        infoboxes:
          type: array
          items: {$ref: "#/components/schemas/Infobox"}
        unresponsive_engines:
          type: array
          description: Pairs of an engine's id and a reason.
          items: {type: array, minItems: 2, maxItems: 2, items: {type: string}}

    Result:
      type: object
      additionalProperties: false
      required:
        [url, title, content, engine, engines, positions, score, category, template, publishedDate,
         img_src, thumbnail, priority, parsed_url]
      properties:
        url: {$ref: "#/components/schemas/Link"}
        title: {type: string}
        content: {type: string}
        engine: {type: string}
        engines: {$ref: "#/components/schemas/Strings"}
        positions: {type: array, items: {type: integer, minimum: 1}}
        score: {type: number, description: "Agrees with the order, site rules included."}
        category: {$ref: "#/components/schemas/Category"}
        template: {enum: [default.html, images.html, videos.html, paper.html]}
        publishedDate: {type: [string, "null"], description: "ISO 8601: a year, a date or a time."}
        img_src: {$ref: "#/components/schemas/Link"}
        thumbnail: {$ref: "#/components/schemas/Link"}
        priority: {enum: ["", high, low]}
        parsed_url: {type: array, minItems: 6, maxItems: 6, items: {type: string}}
        thumbnail_src: {$ref: "#/components/schemas/Link"}
        resolution: {type: string, examples: [1920x1080]}
        img_format: {type: string}
        source: {type: string, description: "The publisher, journal or site."}
        author: {type: string}
        authors: {$ref: "#/components/schemas/Strings"}
        iframe_src: {$ref: "#/components/schemas/Link"}
        length: {type: string, examples: ["12:34"]}
        pdf_url: {$ref: "#/components/schemas/Link"}
        doi: {type: string}

    Infobox:
      type: object
      additionalProperties: false
      required: [infobox, id, content, img_src, urls, attributes, engine]
      properties:
        infobox: {type: string, description: The title.}
        id: {$ref: "#/components/schemas/Link"}
        content: {type: string}
        img_src: {$ref: "#/components/schemas/Link"}
        urls:
          type: array
          items: {type: object, required: [title, url], additionalProperties: {type: string}}
        attributes:
          type: array
          items: {type: object, required: [label, value], additionalProperties: {type: string}}
        engine: {type: string}

    Config:
      type: object
      additionalProperties: false
      required:
        [instance_name, version, categories, engines, plugins, locales, default_locale, default_theme,
         autocomplete, safe_search]
      properties:
        instance_name: {type: string}
        version: {type: string}
        categories: {type: array, items: {$ref: "#/components/schemas/Category"}}
        engines: {type: array, items: {$ref: "#/components/schemas/Engine"}}
        plugins: {type: array, maxItems: 0}
        locales: {type: object, additionalProperties: {type: string}}
        default_locale: {type: string}
        default_theme: {type: string}
        autocomplete: {enum: ["", duckduckgo, wikipedia]}
        safe_search: {enum: [0, 1, 2]}

    Engine:
      type: object
      additionalProperties: false
      required:
        [name, categories, shortcut, enabled, disabled, paging, language_support, languages, regions,
         safesearch, time_range_support, timeout]
      properties:
        name: {type: string, description: Its id.}
        categories: {type: array, items: {$ref: "#/components/schemas/Category"}}
        shortcut: {type: string}
        enabled: {type: boolean, description: Whether it is asked without being named.}
        disabled: {type: boolean}
        paging: {type: boolean}
        language_support: {type: boolean}
        languages: {type: array, maxItems: 0}
        regions: {type: array, maxItems: 0}
        safesearch: {type: boolean}
        time_range_support: {type: boolean}
        timeout: {type: number}
