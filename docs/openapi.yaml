openapi: 3.1.0
info:
  title: 4got
  version: "1"
  description: >-
    Search in the shape of SearXNG's JSON API, research as server-sent events or over OpenAI's chat protocol,
    reading pages, and MCP. A token is needed only where the operator sets `require`.
    See api.md and programs.md.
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
          schema: &format {enum: [html, json, rss, csv], default: html}
        - name: categories
          in: query
          schema: &categories {type: string, description: "Comma list of the categories in /config."}
        - name: engines
          in: query
          schema: &engines {type: string, description: "Comma list of ids, names or shortcuts."}
        - name: lens
          in: query
          schema: &search_lens {type: string, description: The name of a lens.}
        - name: pageno
          in: query
          schema: &pageno {type: integer, minimum: 1, maximum: 100, default: 1}
        - name: language
          in: query
          schema: &language {type: string, default: all, examples: [all, auto, de, pt-BR]}
        - name: time_range
          in: query
          schema: &time_range {enum: ["", any, day, week, month, year]}
        - name: since
          in: query
          schema: &day {type: string, format: date}
        - name: until
          in: query
          schema: *day
        - name: safesearch
          in: query
          schema: &safesearch {enum: [0, 1, 2], default: 1}
        - {name: sort, in: query, schema: &sort {enum: [relevance, newest]}}
        - {name: size, in: query, schema: &size {enum: [small, medium, large]}}
        - {name: shape, in: query, schema: &shape {enum: [square, wide, tall]}}
        - name: colour
          in: query
          schema: &colour {enum: [monochrome, red, orange, yellow, green, blue, purple, brown, black, white]}
        - name: web
          in: query
          schema: &web {type: boolean, description: "Ask the engines also for a query such as `sha256 TEXT`."}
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
            text/xml:
              schema: {type: string, description: RSS 2.0.}
            application/csv:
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
                lens: *search_lens
                pageno: *pageno
                language: *language
                time_range: *time_range
                since: *day
                until: *day
                safesearch: *safesearch
                sort: *sort
                size: *size
                shape: *shape
                colour: *colour
                web: *web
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
        - {name: depth, in: query, schema: {enum: [normal, deep], default: normal}}
        - {name: profile, in: query, description: The model profile., schema: {type: string}}
        - {name: lens, in: query, schema: {type: string}}
        - {name: url, in: query, description: A page to read first., schema: {type: string}}
        - {name: web, in: query, description: "Search the web too, although the thread is private.", schema: {type: boolean}}
        - {name: seconds, in: query, description: It can only shorten the deadline., schema: {type: number}}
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
    post:
      summary: The same, with files, or with the finished answer for `Accept` application/json
      parameters: [*resume]
      requestBody:
        content:
          application/json: &question
            schema: {$ref: "#/components/schemas/Question"}
          application/x-www-form-urlencoded: *question
          multipart/form-data:
            schema:
              $ref: "#/components/schemas/Question"
              properties:
                file:
                  type: array
                  description: Of the formats in reading.md, and of up to 20 MB each.
                  maxItems: 5
                  items: {type: string, contentMediaType: application/octet-stream}
      responses:
        "200":
          description: The events, as for GET, or the finished answer.
          content:
            text/event-stream:
              schema: {type: string}
            application/json:
              schema: {$ref: "#/components/schemas/Answer"}
        "204": {description: The run had ended at the given event.}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Refused"}
        "403": {$ref: "#/components/responses/Refused"}
        "404": {$ref: "#/components/responses/Refused"}
        "413": {$ref: "#/components/responses/Refused"}
        "429": {$ref: "#/components/responses/Later"}
        "502":
          description: The run ended with no answer.
          content:
            application/json:
              schema: {type: object, required: [error, id, url, question], additionalProperties: {type: string}}
        "503": {$ref: "#/components/responses/Later"}

  /api/v1/research/{run}/events:
    get:
      summary: Follow a run that has been started, from its beginning
      parameters:
        - &run {name: run, in: path, required: true, schema: {type: string}}
        - *resume
      responses:
        "200": {$ref: "#/components/responses/Events"}
        "204": {description: The run had ended at the given event.}
        "401": {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Later"}

  /research:
    get:
      summary: Your threads, latest first, 25 a page. JSON needs `Accept` application/json.
      parameters:
        - {name: q, in: query, description: Words that their questions or answers must hold., schema: *q}
        - {name: page, in: query, schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: One page of them.
          content:
            application/json:
              schema:
                type: object
                required: [threads, more]
                additionalProperties: false
                properties:
                  threads: {type: array, items: {$ref: "#/components/schemas/Thread"}}
                  more: {type: boolean}
        "401": {$ref: "#/components/responses/Refused"}

  /research/{run}/export:
    get:
      summary: A run's question and answer, or its whole thread
      parameters: [*run, {name: thread, in: query, schema: {type: boolean}}]
      responses:
        "200":
          description: Markdown.
          content:
            text/markdown:
              schema: {type: string}
        "404": {$ref: "#/components/responses/Refused"}
        "409": {$ref: "#/components/responses/Refused"}

  /research/{run}/share:
    post:
      summary: Make the thread's read-only link. JSON needs `Accept` application/json.
      parameters: [*run]
      responses:
        "200":
          description: The link.
          content:
            application/json:
              schema: {type: object, required: [url], additionalProperties: {type: string}}
        "303": {description: To the thread's page.}
        "404": {$ref: "#/components/responses/Refused"}
        "409": {$ref: "#/components/responses/Refused"}

  /research/{run}/unshare:
    post:
      summary: Revoke the thread's link
      parameters: [*run]
      responses: &changed
        "303": {description: It is done.}
        "404": {$ref: "#/components/responses/Refused"}

  /research/{run}/stop:
    post: {summary: "End the run, or a deep report with what it has", parameters: [*run], responses: *changed}

  /research/{run}/delete:
    post: {summary: Delete the thread, parameters: [*run], responses: *changed}

  /research/{run}/restore:
    post: {summary: Undo a deletion within ten minutes, parameters: [*run], responses: *changed}

  /research/{run}/rename:
    post:
      summary: Give the thread a title
      parameters: [*run]
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {type: object, properties: {title: {type: string}}}
      responses: *changed

  /research/{run}/pin:
    post: {summary: Keep the thread from expiring, parameters: [*run], responses: *changed}

  /research/{run}/unpin:
    post: {summary: Let it expire again, parameters: [*run], responses: *changed}

  /api/v1/library:
    get:
      summary: Your library, newest first, 50 a page
      parameters:
        - {name: page, in: query, schema: {type: integer, minimum: 1}}
        - {name: state, in: query, schema: {enum: [saved, waiting, failed], default: saved}}
      responses:
        "200":
          description: One page of it, and how many items are in each state.
          content:
            application/json:
              schema:
                type: object
                required: [items, next, saved, waiting, failed]
                additionalProperties: {type: integer}
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Item"}}
                  next: {type: [integer, "null"], description: The next page.}
        default: {$ref: "#/components/responses/Refused"}
    post:
      summary: Save a page, a file, or a source of a run of yours
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {url: {type: string}, run: {type: string}, source: {type: integer}}}
          multipart/form-data: &file
            schema: {type: object, required: [file], properties: {file: {contentMediaType: application/octet-stream}}}
      responses:
        "200":
          description: It has been read.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Item"}
        default: {$ref: "#/components/responses/Refused"}

  /api/v1/library/{id}:
    delete:
      summary: Remove an item
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "204": {description: It is done.}
        default: {$ref: "#/components/responses/Refused"}

  /api/v1/library/import:
    post:
      summary: Import a browser's bookmarks file
      requestBody: {content: {multipart/form-data: *file}}
      responses:
        "202":
          description: Its pages are being fetched.
          content:
            application/json:
              schema: {type: object, required: [bookmarks], additionalProperties: {type: integer}}
        default: {$ref: "#/components/responses/Refused"}

  /api/v1/read:
    get:
      summary: The main text of a public page or document. It needs the tier that research needs.
      parameters:
        - {name: url, in: query, required: true, schema: {type: string}}
        - {name: chunk, in: query, schema: {type: integer, minimum: 1, default: 1}}
        - {name: find, in: query, description: Only the sections that bear on these words., schema: {type: string}}
        - {name: links, in: query, description: Keep the links., schema: {type: boolean}}
      responses:
        "200":
          description: One chunk of it.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PageChunk"}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Refused"}
        "403": {$ref: "#/components/responses/Refused"}
        "422": {$ref: "#/components/responses/Refused"}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}

  /v1/models:
    get:
      summary: The models that the caller may use, in OpenAI's shape
      responses:
        "200":
          description: "`4got`, `4got-deep` and `4got/PROFILE`."
          content:
            application/json:
              schema:
                type: object
                required: [object, data]
                properties:
                  object: {const: list}
                  data: {type: array, items: {$ref: "#/components/schemas/Model"}}
        default: {$ref: "#/components/responses/ChatError"}

  /v1/models/{model}:
    get:
      summary: One of them
      parameters: [{name: model, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: The model.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Model"}
        default: {$ref: "#/components/responses/ChatError"}

  /v1/chat/completions:
    post:
      summary: Research the last user message. A client that leaves stops its run.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ChatRequest"}
      responses:
        "200":
          description: The completion or, with `stream`, its chunks and then `[DONE]` or an error.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Completion"}
            text/event-stream:
              schema: {type: string}
        default: {$ref: "#/components/responses/ChatError"}

  /v1/responses:
    post:
      summary: The same in OpenAI's Responses protocol
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [input]
              properties:
                model: {type: string, default: 4got}
                input: {type: [string, array], description: "A question, or messages with `input_text` and `input_file` parts."}
                previous_response_id: {type: string, description: The response that this follows up.}
                stream: {type: boolean}
      responses:
        "200":
          description: The response or, with `stream`, its events up to `response.completed` or `response.failed`.
          content:
            application/json:
              schema: {type: object, required: [id, object, model, output, status, usage]}
            text/event-stream:
              schema: {type: string}
        default: {$ref: "#/components/responses/ChatError"}

  /mcp:
    post:
      summary: MCP over streamable HTTP, without sessions. The tools are `search`, `research` and `read`.
      requestBody:
        required: true
        content:
          application/json: &rpc
            schema: {type: object, required: [jsonrpc], description: A JSON-RPC message.}
      responses:
        "200":
          description: The reply, after any progress notifications.
          content:
            application/json: *rpc
            text/event-stream:
              schema: {type: string}
        "202": {description: A notification was taken.}
        "400": {description: The message breaks the protocol., content: {application/json: *rpc}}
        "401": {$ref: "#/components/responses/Refused"}
        "403": {$ref: "#/components/responses/Refused"}
        "429": {$ref: "#/components/responses/Later"}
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
    ChatError:
      description: A refusal as for /api/v1/research, 404 for an unknown model, or 502 for a run with no answer.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [message, type, param, code]
                additionalProperties: {type: [string, "null"]}

  schemas:
    Strings:
      type: array
      items: {type: string}
    Category:
      type: string
      examples: [general, images, videos, news, maps, science, it, social, books, music]
    Link:
      type: string
      description: Absolute, or empty where there is none.
      pattern: "^([Hh][Tt][Tt][Pp][Ss]?://|$)"

    Question:
      type: object
      description: The filters of /search apply too. Null, "" and 0 count as left out, but `safesearch` 0 is off.
      properties:
        q: *q
        parent: {type: string}
        depth: {enum: [normal, deep]}
        profile: {type: string}
        lens: {type: string}
        url: {type: string}
        web: {type: boolean}
        seconds: {type: number}

    Answer:
      type: object
      additionalProperties: false
      required: [id, url, question, markdown, text, found, sure, confidence, note, model, claims, sources]
      properties:
        id: {type: string}
        url: {$ref: "#/components/schemas/Link"}
        question: {type: string}
        markdown: {type: string, description: With citation marks and the source list.}
        text: {type: string, description: "Markdown, with neither."}
        found: {type: boolean, description: Whether the sources answer the question.}
        sure: {type: boolean, description: "With `found` alone, the text may help and is not shown as the answer."}
        confidence: {type: [number, "null"], description: "For quotes, the chance that they answer the question."}
        note: {type: string}
        notices: {type: array, items: {type: object, required: [code]}, description: "`note` as data."}
        follow_ups: {$ref: "#/components/schemas/Strings", description: Questions that the sources can answer.}
        model: {type: string, description: Empty for quotes.}
        claims: {type: array, items: {$ref: "#/components/schemas/Claim"}}
        sources:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [number, url, title]
            properties:
              number: {type: integer}
              url: {type: string}
              title: {type: string}
              kind: {enum: [page, instant-answer, tool-result, upload, library]}
              published: {type: [string, "null"], format: date}

    Claim:
      type: object
      additionalProperties: false
      required: [start, end, citations, doubt, verdict]
      properties:
        start: {type: integer, description: A code point in the answer's text.}
        end: {type: integer}
        verdict: {enum: [supported, contradicted, not-found, unchecked]}
        doubt: {enum: [no-match, figure, quotation, null]}
        citations:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [source, passage, link]
            properties:
              source: {type: integer}
              passage: {type: string}
              link: {type: string}
              attachment: {type: [string, "null"], description: Of a mail.}
              page: {type: [integer, "null"], description: In a PDF.}
              slide: {type: [integer, "null"]}
              chapter: {type: [string, "null"]}
              sheet: {type: [string, "null"]}
              rows: {type: [string, "null"], examples: ["4", "2-9, 14"]}
              highlight: {type: [string, "null"], description: The words of `passage` that answer.}

    Thread:
      type: object
      additionalProperties: false
      required: [id, url, question, questions, updated, last_run, outcome, shared]
      properties:
        id: {type: string, description: That of its first run.}
        url: {$ref: "#/components/schemas/Link"}
        question: {type: string, description: The first.}
        questions: {type: integer}
        updated: {type: string, format: date-time}
        last_run: {type: string}
        outcome: {enum: [running, answered, quoted, no-sources, stopped, failed, interrupted]}
        shared: {type: boolean}
        title: {type: [string, "null"]}
        pinned: {type: boolean}

    Item:
      type: object
      additionalProperties: false
      required: [id, title, url, added]
      properties:
        id: {type: string}
        title: {type: string}
        url: {type: [string, "null"], description: Null for a file.}
        added: {type: number, description: Unix seconds.}
        error: {type: string, description: Why a bookmark could not be read.}

    PageChunk:
      type: object
      additionalProperties: false
      required: [url, title, markdown, chunk, chunks]
      properties:
        url: {type: string, description: After redirects.}
        title: {type: string}
        markdown: {type: string, description: "The page's own text, not escaped."}
        chunk: {type: integer}
        chunks: {type: integer}
        cut: {type: boolean, description: Part of the page was left out.}

    Model:
      type: object
      required: [id, object, created, owned_by]
      properties:
        id: {type: string}
        object: {const: model}
        created: {type: integer}
        owned_by: {const: 4got}

    ChatRequest:
      type: object
      description: Other fields are ignored, or refused by name; see programs.md.
      required: [messages]
      properties:
        model: {type: string, default: 4got}
        messages:
          type: array
          items:
            type: object
            required: [role]
            properties:
              role: {type: string, description: Only `user` and `assistant` are read.}
              content: {type: [string, array, "null"], description: "Text of up to 100,000 characters, or `text` and `file` parts."}
        stream: {type: boolean}
        stream_options: {type: object, properties: {include_usage: {type: boolean}}}

    Completion:
      type: object
      additionalProperties: false
      required: [id, object, created, model, choices, citations, usage]
      properties:
        id: {type: string, description: "`chatcmpl-` and the run's id."}
        object: {const: chat.completion}
        created: {type: integer}
        model: {type: string}
        choices:
          type: array
          items:
            type: object
            required: [index, message, finish_reason]
            properties:
              message:
                type: object
                required: [role, content, reasoning_content]
                properties:
                  content: {type: string, description: The checked answer and its source list.}
                  reasoning_content: {type: string, description: The steps of the run.}
                  annotations: {type: array, items: {type: object}, description: The cited pages.}
        citations: {$ref: "#/components/schemas/Strings", description: "The mark [n] refers to the nth URL."}
        usage:
          type: object
          required: [prompt_tokens, completion_tokens, total_tokens]
          additionalProperties: {type: integer}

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
