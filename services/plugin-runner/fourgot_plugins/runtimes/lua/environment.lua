-- Every name that a plugin or a script can reach. What is not listed here does not exist for it.
local modules = ...
local host, json, urls, setup = modules.host, modules.json, modules.urls, modules.setup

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

local function add_plugin_functions(env, ask)
    env.log = env.print
    for _, name in ipairs({ "http_request", "store_get", "store_set" }) do
        env[name] = function(...) return ask(name, ...) end
    end

    function env.now()
        return host.now()
    end

    function env.html_select(html, selector)
        if type(html) ~= "string" or type(selector) ~= "string" then
            return nil, "html_select was given the wrong arguments"
        end
        if not host.html_select then return nil, "call html_select by its name" end
        -- pcall keeps Python's exceptions, which are Python objects, away from the plugin.
        if not pcall(host.html_select, json.repaired(html), json.repaired(selector)) then
            error("not enough memory", 2)
        end
        local answer = table.remove(host.inbox)
        return answer.value, answer.error
    end

    function env.config_get(key)
        local value, about = setup.config[key], rawget(env, "plugin")
        local declared = type(about) == "table" and type(about.settings) == "table" and about.settings[key]
        if type(declared) ~= "table" or not declared.type then return value end
        if value == nil then return declared.default end
        return declared.type == "list" and type(value) ~= "table" and { value } or value
    end
end

return function(ask, print)
    string.dump = nil
    local env = { string = copy(string), table = copy(table), math = copy(math), utf8 = copy(utf8) }
    for name in BASICS:gmatch("%S+") do
        env[name] = _G[name]
    end
    -- Methods that the plugin adds to `string` work, but it cannot replace those that 4got's code calls.
    setmetatable(string, { __index = env.string })
    getmetatable("").__metatable = false

    env._G, env.unpack = env, table.unpack
    env.print = print
    env.json_decode, env.url_parse, env.url_encode = json.decode, urls.parse, urls.encode

    function env.http_get(url)
        if type(url) ~= "string" then return nil, "http_get needs a string, not " .. type(url) end
        return ask("http_get", url)
    end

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

    if setup.config then add_plugin_functions(env, ask) end
    return env
end
