-- JSON for plugins, and for all that leaves this process. Encoding happens here and not in Python
-- so that the limits on time and memory cover it.
local host = (...).host

local MAX_DEPTH = 100
local MAX_INPUT_BYTES = 5 * 1024 * 1024
local ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }
for code = 0, 31 do
    local character = string.char(code)
    ESCAPES[character] = ESCAPES[character] or ("\\u%04x"):format(code)
end

local json = {}

-- Lua cuts strings by bytes, and so through characters. Python takes only whole ones.
local function repaired(text)
    if utf8.len(text) then return text end
    local pieces, from = {}, 1
    while true do
        local valid, bad = utf8.len(text, from)
        if valid then break end
        pieces[#pieces + 1] = text:sub(from, bad - 1)
        from = bad + 1
    end
    pieces[#pieces + 1] = text:sub(from)
    return table.concat(pieces, "\u{FFFD}")
end

json.repaired = repaired

local function encode_number(number)
    local whole = math.tointeger(number)
    if whole then return tostring(whole) end
    if number ~= number or math.abs(number) == math.huge then return "null" end
    local short = tostring(number)
    return tonumber(short) == number and short or ("%.17g"):format(number)
end

-- The length of a table that is an array, which may have the holes that nulls leave; otherwise nil.
local function array_length(t)
    local count, last = 0, 0
    for key in next, t do
        if math.type(key) ~= "integer" or key < 1 then return nil end
        count, last = count + 1, math.max(last, key)
    end
    return last <= 2 * count + 10 and last or nil
end

local function encode(value, depth)
    local kind = type(value)
    if kind == "string" then return '"' .. repaired(value):gsub('[\0-\31"\\]', ESCAPES) .. '"' end
    if kind == "number" then return encode_number(value) end
    if kind == "boolean" then return tostring(value) end
    if kind == "nil" then return "null" end
    if kind ~= "table" then error("a " .. kind .. " cannot be written as JSON", 0) end
    if depth > MAX_DEPTH then error("a table holds itself or is nested over " .. MAX_DEPTH .. " deep", 0) end

    local pieces, length = {}, array_length(value)
    if length then
        for index = 1, length do
            pieces[index] = encode(rawget(value, index), depth + 1)
        end
        return "[" .. table.concat(pieces, ",") .. "]"
    end
    for key, item in next, value do
        pieces[#pieces + 1] = encode(tostring(key), depth) .. ":" .. encode(item, depth + 1)
    end
    table.sort(pieces) -- the same table always gives the same text
    return "{" .. table.concat(pieces, ",") .. "}"
end

function json.encode(value)
    return encode(value, 1)
end

function json.decode(text)
    if type(text) ~= "string" then return nil, "json_decode needs a string, not " .. type(text) end
    if #text > MAX_INPUT_BYTES then return nil, "the JSON is larger than 5 MB" end
    -- pcall keeps Python's exceptions, which are Python objects, away from the plugin.
    if not pcall(host.parse_json, repaired(text)) then return nil, "not valid JSON" end
    -- The value came in with the memory limit lifted. Making a table checks the limit again.
    local value = table.remove(host.inbox)
    return ({ value })[1]
end

return json
