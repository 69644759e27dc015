-- What the runner can ask for. Each task takes the environment and one call's arguments, and returns a
-- value for the runner.
local setup = (...).setup

local HOOKS = { "on_search", "on_result", "on_render" }

local tasks = {}
local hooks, hook_lines = {}, {} -- as they stood when the file had run

local function compile(env, source)
    return load(source, "=" .. setup.file, "t", env)
end

local function wrong_type(hook, value, expected)
    error(("%s returned a %s; return %s or nil"):format(hook, type(value), expected), 0)
end

function tasks.load(env, source)
    local chunk, problem = compile(env, source)
    if not chunk then error(problem, 0) end
    local log = env.log
    chunk()
    local about = type(env.plugin) == "table" and env.plugin or {}
    local manifest = { enabled = about.enabled ~= false }
    for _, field in ipairs({ "name", "version", "description" }) do
        manifest[field] = tostring(about[field] or ""):sub(1, 300)
    end
    for _, name in ipairs(HOOKS) do
        local hook = env[name]
        if hook ~= nil then
            if type(hook) ~= "function" then error(name .. " must be a function, not a " .. type(hook), 0) end
            hooks[name], hook_lines[name] = hook, debug.getinfo(hook, "S").linedefined
            manifest.hooks = hook_lines -- left out if there are none: an empty table would be a JSON list
        end
    end
    for name, value in next, env do
        if type(value) == "function" and type(name) == "string" and not hooks[name] and name:find("^[Oo]n[_%u]") then
            log(name .. " is not a hook; the hooks are " .. table.concat(HOOKS, ", "))
        end
    end
    return manifest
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

local function unchanged(original, count, result)
    for field, value in next, result do
        if original[field] ~= value then return false end
        count = count - 1
    end
    return count == 0 and not original.authors -- a list may have been changed in place
end

-- true: keep it as it was, which is the common case and spares encoding and checking it again.
function tasks.on_result(_, original, engine)
    original.snippet = original.snippet or ""
    local given, count = { url = "", title = "", snippet = "" }, 0 -- made at its usual size
    for field, value in next, original do
        given[field], count = value, count + 1
    end
    local result = hooks.on_result(given, engine)
    if not result then return false end
    if type(result) ~= "table" then wrong_type("on_result", result, "the result") end
    if unchanged(original, count, result) then return true end
    local changed = {}
    for _, field in ipairs(setup.result_fields) do
        changed[field] = result[field]
    end
    changed.snippet = changed.snippet or ""
    return changed
end

return { named = tasks, hook_lines = hook_lines }
