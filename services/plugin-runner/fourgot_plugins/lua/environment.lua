-- Every name that a plugin or a script can reach. What is not listed here does not exist for it.
local modules = ...
local json, urls, setup = modules.json, modules.urls, modules.setup

local BASICS = [[_VERSION assert error getmetatable ipairs next pairs pcall rawequal rawget rawlen rawset
                 select tonumber tostring type xpcall]]
local HTML_ESCAPES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }

local function copy(library)
    local copied = {}
    for name, value in pairs(library) do
        copied[name] = value
    end
    return copied
end

return function(http_get, print)
    string.dump = nil
    local env = { string = copy(string), table = copy(table), math = copy(math), utf8 = copy(utf8) }
    for name in BASICS:gmatch("%S+") do
        env[name] = _G[name]
    end
    -- Methods that the plugin adds to `string` work, but it cannot replace those that 4got's code calls.
    setmetatable(string, { __index = env.string })
    getmetatable("").__metatable = false

    env._G, env.unpack = env, table.unpack
    env.http_get, env.print = http_get, print
    env.json_decode, env.url_parse, env.url_encode = json.decode, urls.parse, urls.encode

    function env.json_encode(value)
        local encoded, text = pcall(json.encode, value)
        if encoded then return text end
        return nil, text
    end

    function env.html_escape(text)
        return (string.gsub(text, "[&<>\"']", HTML_ESCAPES))
    end

    function env.setmetatable(t, metatable)
        -- A finalizer would run outside any call, and so outside its limits.
        if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
            error("__gc is not allowed", 2)
        end
        return setmetatable(t, metatable)
    end

    if setup.config then
        env.log = print
        function env.config_get(key)
            return setup.config[key]
        end
    end
    return env
end
