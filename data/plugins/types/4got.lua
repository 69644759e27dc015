---@meta
-- Types for editors that use the Lua language server: open the plugins folder, and it finds this file.
-- 4got itself never runs it.

---@alias Category "general"|"images"|"videos"|"news"|"science"|"it"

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

---@class Url
---@field scheme string In lower case
---@field host string In lower case, with no user, port or final dot
---@field port? integer
---@field path string At least "/"
---@field query string As written, without the "?"
---@field params table<string, string> Decoded; the first value of each name
---@field fragment string Without the "#"

---@class About
---@field name? string
---@field version? string
---@field author? string
---@field description? string
---@field enabled? boolean false: off until the operator's settings turn it on

---@type About
plugin = {}

---Called before the engines are asked. The first plugin that returns a query wins.
---@param query string
---@param category Category
---@param params Params
---@return string? query nil keeps the original
function on_search(query, category, params) end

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

---A value from the plugin's `config` block; a list if several were given.
---@param key string
---@return any
function config_get(key) end

unpack = table.unpack
