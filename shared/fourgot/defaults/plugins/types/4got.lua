---@meta
-- Types for editors that use the Lua language server: open the plugins folder, and it finds this file.
-- 4got itself never runs it.

---@alias Category "general"|"images"|"videos"|"news"|"science"|"it"|string

---@class Result
---@field url string
---@field title string
---@field snippet string
---@field published? string ISO 8601: a year, a date or a time
---@field source? string The publisher, journal or site
---@field authors? string[]
---@field thumbnail? string
---@field image? string
---@field width? integer
---@field height? integer
---@field embed? string A video's player
---@field duration? integer Seconds
---@field pdf? string
---@field doi? string

---@class Params
---@field page integer
---@field language string "all", or a tag such as "de" or "de-AT"
---@field time_range? "day"|"week"|"month"|"year"
---@field safesearch 0|1|2
---@field since string YYYY-MM-DD, or empty
---@field until string
---@field newest boolean
---@field size string This, shape and colour are for pictures, or empty
---@field shape string
---@field colour string

---@class Url
---@field scheme string In lower case
---@field host string In lower case, with no user, port or final dot
---@field port? integer
---@field path string At least "/"
---@field query string As written, without the "?"
---@field params table<string, string> Decoded; the first value of each name
---@field fragment string Without the "#"

---@class MergedResult: Result
---@field engines string[] Those that found it

---@class Answer
---@field text string
---@field title? string
---@field rows? {name: string, value: string|number}[] Up to 20
---@field url? string
---@field note? string In smaller print, such as a date or a source

---@class Setting
---@field type "string"|"number"|"boolean"|"list"|"url"|"secret"
---@field default? any
---@field description? string
---@field required? boolean

---@class Engine
---@field category? Category
---@field shortcut? string Its bang, beside its name
---@field paging? boolean
---@field language? boolean
---@field time_range? boolean
---@field safesearch? boolean
---@field min_interval? number Seconds between its searches

---@class Tool
---@field name string
---@field description string
---@field parameters? table A JSON Schema

---@class About
---@field name? string
---@field version? string
---@field author? string
---@field description? string
---@field enabled? boolean false: off until the operator's settings turn it on
---@field settings? table<string, Setting>
---@field allow_hosts? string[] Those that it fetches from, beside the ones in its settings of type "url"
---@field personal? boolean For people who have signed in, each with their own values in the store
---@field engine? Engine
---@field tools? Tool[]

---@type About
plugin = {}

---Called before the engines are asked. The first plugin that returns a query wins.
---@param query string
---@param category Category
---@param params Params
---@return string? query nil keeps the original
function on_search(query, category, params) end

---Called with each search of the web tab.
---@param query string
---@return Answer? answer
function on_answer(query) end

---Makes the plugin an engine.
---@param query string
---@param params Params
---@return Result[]? results
---@return string? problem why it could not get any
function on_engine(query, params) end

---Called with each batch of merged results.
---@param results MergedResult[]
---@param query string
---@return Result[]? results in a new order
function on_rank(results, query) end

---Called when the research agent uses one of `plugin.tools`.
---@param name string
---@param arguments table
---@return string? text
---@return string? problem
function on_tool(name, arguments) end

---Called for each result of each engine.
---@param result Result
---@param engine_id string
---@return Result? result nil drops it
function on_result(result, engine_id) end

---Called with each result page. Defining it turns the streaming of pages off.
---@param html string
---@param query string
---@param category Category
---@return string? html nil keeps the original
function on_render(html, query, category) end

---The body of a public http or https URL, as UTF-8.
---@param url string
---@return string? body
---@return string? problem
function http_get(url) end

---The answer, whatever its status. Its headers' names are in lower case.
---@param options {url: string, method?: string, headers?: table<string, string>, body?: string}
---@return {status: integer, headers: table<string, string>, body: string}? response
---@return string? problem
function http_request(options) end

---@param key string
---@return any value
---@return string? problem
function store_get(key) end

---@param key string
---@param value any nil deletes the key
---@return true? stored
---@return string? problem
function store_set(key, value) end

---@return number seconds since 1970
function now() end

---The elements that match a CSS selector. To look inside one, select from its `html`.
---@param html string
---@param selector string
---@return {text: string, attributes: table<string, string>, html: string}[]? elements
---@return string? problem
function html_select(html, selector) end

---JSON's null becomes nil.
---@param text string?
---@return any value
---@return string? problem
function json_decode(text) end

---@param value any
---@return string? text
---@return string? problem
function json_encode(value) end

---@param url string
---@return Url? parts
---@return string? problem
function url_parse(url) end

---Percent-encodes text for a path segment or a query value.
---@param text string|number
---@return string
function url_encode(text) end

---Makes text safe in HTML and in quoted attributes.
---@param text string|number
---@return string
function html_escape(text) end

---Writes a line to the server's log.
---@param ... any
function log(...) end

---A value from the plugin's `config` block, else its declared default. A list if several were given.
---@param key string
---@return any
function config_get(key) end

unpack = table.unpack
