-- Reading and writing URLs, which hand-made patterns get wrong in ways that let a site past a filter.
local urls = {}

-- A browser ends the host at a backslash too.
local PARTS = "^(%a[%w+.-]*)://([^/\\?#]*)([^?#]*)%??([^#]*)#?(.*)"

local function from_hex(digits)
    return string.char(tonumber(digits, 16))
end

local function to_hex(character)
    return ("%%%02X"):format(character:byte())
end

local function decode(text)
    return (text:gsub("%+", " "):gsub("%%(%x%x)", from_hex))
end

local function parameters(query)
    local found = {}
    for name, value in query:gmatch("([^&=]+)=?([^&]*)") do
        name = decode(name)
        found[name] = found[name] or decode(value)
    end
    return found
end

-- As in a browser, the host is what follows the last @.
local function host_and_port(authority)
    authority = authority:match("^.*@(.*)") or authority
    local host, port = authority:match(authority:find("^%[") and "^(%b[]):?(%d*)$" or "^([^:]+):?(%d*)$")
    return host and host:gsub("%.$", ""), tonumber(port or "")
end

function urls.parse(url)
    if type(url) ~= "string" then return nil, "url_parse needs a string, not " .. type(url) end
    local scheme, host, path, query, fragment = url:match(PARTS)
    if not scheme then return nil, "not an absolute URL" end
    local port
    if not host:find("^[^@:]*[^@:.]$") then host, port = host_and_port(host) end
    if not host then return nil, "not a valid host" end
    return {
        scheme = scheme:lower(),
        host = host:lower(),
        port = port,
        path = path == "" and "/" or path,
        query = query,
        params = query == "" and {} or parameters(query),
        fragment = fragment,
    }
end

function urls.encode(text)
    return (string.gsub(text, "[^%w._~-]", to_hex))
end

return urls
