-- What the runner can ask for. Each task takes the environment and one call's arguments, and returns a
-- value for the runner.
local modules = ...
local json, setup = modules.json, modules.setup

local tasks = {}
local hooks, hook_lines = {}, {} -- as they stood when the file had run

local function compile(env, source)
    return load(source, "=" .. setup.file, "t", env)
end

local function wrong_type(hook, value, expected)
    error(("%s returned a %s; return %s or nil"):format(hook, type(value), expected), 0)
end

-- The `plugin` table is the author's own, and may hold what JSON cannot.
local function describe(about)
    local described = { enabled = about.enabled ~= false }
    for _, field in ipairs({ "name", "version", "description" }) do
        described[field] = tostring(about[field] or "")
    end
    for _, field in ipairs({ "settings", "allow_hosts", "personal", "engine", "tools" }) do
        if pcall(json.encode, about[field]) then described[field] = about[field] end
    end
    return described
end

function tasks.load(env, source)
    local chunk, problem = compile(env, source)
    if not chunk then error(problem, 0) end
    chunk()
    for _, name in ipairs(setup.hooks) do
        local hook = env[name]
        if hook ~= nil then
            if type(hook) ~= "function" then error(name .. " must be a function, not a " .. type(hook), 0) end
            hooks[name], hook_lines[name] = hook, debug.getinfo(hook, "S").linedefined
        end
    end
    local functions = {}
    for name, value in next, env do
        if type(value) == "function" and type(name) == "string" then functions[name] = 0 end
    end
    for name, line in next, hook_lines do
        functions[name] = line
    end
    return { plugin = describe(type(env.plugin) == "table" and env.plugin or {}), functions = functions }
end

-- Like Lua's own prompt, this shows the value of an expression or of a final `return`.
function tasks.script(env, code)
    local chunk, problem = compile(env, "return " .. code)
    if not chunk then chunk, problem = compile(env, code) end
    if not chunk then error(problem, 0) end
    local show = env.print
    local values = table.pack(chunk())
    if values.n > 0 then show(table.unpack(values, 1, values.n)) end
end

for _, name in ipairs({ "on_search", "on_render" }) do
    tasks[name] = function(_, ...)
        local text = hooks[name](...) or nil
        if text and type(text) ~= "string" then wrong_type(name, text, "a string") end
        return text
    end
end

function tasks.on_answer(_, query)
    return hooks.on_answer(query) or nil
end

for _, name in ipairs({ "on_engine", "on_tool" }) do
    tasks[name] = function(_, ...)
        local value, problem = hooks[name](...)
        return value or problem and { error = tostring(problem) } or nil
    end
end

-- The runner needs only the links to know the order, and encoding is slow.
function tasks.on_rank(_, results, query)
    local ranked = hooks.on_rank(results, query) or nil
    if type(ranked) ~= "table" then return ranked end
    local links = {}
    for index, result in ipairs(ranked) do
        links[index] = type(result) == "table" and { url = result.url } or result
    end
    return links
end

local function same_fields(original, result)
    for field, value in next, original do
        if result[field] ~= value then return false end
    end
    for field in next, result do
        if original[field] == nil then return false end
    end
    return not original.authors -- a list may have been changed in place
end

-- true: keep it as it was, which is the common case and spares encoding and checking it again.
function tasks.on_result(_, url, title, snippet, engine, whole)
    local given = { url = url, title = title, snippet = snippet }
    if whole then
        whole.snippet = snippet
        for field, value in next, whole do
            given[field] = value
        end
    end
    local result = hooks.on_result(given, engine)
    if not result then return false end
    if type(result) ~= "table" then wrong_type("on_result", result, "the result") end
    if whole then
        if same_fields(whole, result) then return true end
    elseif result.url == url and result.title == title and result.snippet == snippet then
        local fourth_field = next(result, next(result, next(result, (next(result)))))
        if not fourth_field then return true end
    end
    local changed = {}
    for _, field in ipairs(setup.result_fields) do
        changed[field] = result[field]
    end
    changed.snippet = changed.snippet or ""
    return changed
end

return { named = tasks, hook_lines = hook_lines }
