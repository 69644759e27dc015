-- Answers the runner's requests; `protocol.py` describes the messages. Each call is a coroutine, so
-- the fetches of a batch overlap. The first error ends the process.
local modules = ...
local host, setup, json, tasks = modules.host, modules.setup, modules.json, modules.tasks

local MAX_FETCHES = 50 -- in one call
local MAX_URL_BYTES = 8192
local MAX_REPLY_BYTES = 4 * 1024 * 1024
local INSTRUCTIONS_BETWEEN_CHECKS = 100000
local GRACE_SECONDS = 0.5 -- lets `check_time`, which knows the line, come before the kill
local REARM_SECONDS = 0.1

local calls = {}
local running -- the call whose coroutine is running
local fetching, tickets = {}, 0 -- calls that wait for `http_get`, by ticket
local postponed = {} -- messages that came while a fetch blocked
local armed_at = -math.huge

local function send(message)
    host.send(json.encode(message))
end

local function receive()
    host.receive()
    return table.remove(host.inbox)
end

-- The innermost line of the plugin's own that is running, as "file:line: ".
local function place()
    for level = 0, running and 200 or -1 do
        local frame = debug.getinfo(running.thread, level, "Sl")
        if not frame then break end
        if frame.source == "=" .. setup.file then return ("%s:%d: "):format(setup.file, frame.currentline) end
    end
    return setup.file .. ": "
end

function calls.fail(problem)
    host.lift_memory_limit()
    if type(problem) ~= "string" then problem = "raised a " .. type(problem) .. " as its error" end
    problem = problem:sub(1, 500):gsub("^4got:%d+: ", "")
    if problem:sub(1, #setup.file + 1) ~= setup.file .. ":" then problem = place() .. problem end
    send({ type = "Failed", error = problem })
    os.exit()
end

local function check_time()
    if running.spent + os.clock() - running.resumed_at > setup.seconds then
        calls.fail(("timed out after %g s"):format(setup.seconds))
    end
end

local function http_get(url)
    if type(url) ~= "string" then return nil, "http_get needs a string, not " .. type(url) end
    if #url > MAX_URL_BYTES then return nil, "the URL is too long" end
    if running.fetches == MAX_FETCHES then return nil, "more than " .. MAX_FETCHES .. " fetches in one call" end
    running.fetches, tickets = running.fetches + 1, tickets + 1
    send({ type = "Fetch", request = running.request.id, ticket = tickets, url = url })
    local answer
    if coroutine.isyieldable() then
        fetching[tickets] = running
        answer = coroutine.yield()
    else -- inside a callback of `gsub` or `sort`
        answer = receive()
        while answer.ticket ~= tickets do
            postponed[#postponed + 1] = answer
            answer = receive()
        end
    end
    if answer.body then return answer.body end
    return nil, answer.error
end

local function print(...)
    local request, words = running.request, table.pack(...)
    if request.printed > setup.max_output then return end
    for index = 1, words.n do
        local word = words[index]
        local as_json, text = false, nil
        if type(word) == "table" and not getmetatable(word) then as_json, text = pcall(json.encode, word) end
        words[index] = as_json and text or tostring(word)
    end
    local line, room = table.concat(words, "\t"), setup.max_output - request.printed
    request.printed = request.printed + #line + 1
    if request.printed > setup.max_output then line = line:sub(1, room) .. "\n[the rest of the output was cut]" end
    send({ type = "Printed", request = request.id, text = line })
end

local env = modules.environment(http_get, print)

local function perform(request, subject)
    return json.encode((tasks[request.task](env, subject, table.unpack(request.arguments))))
end

local function resume(call, ...)
    running, call.resumed_at = call, os.clock()
    if call.resumed_at - armed_at > REARM_SECONDS then
        armed_at = call.resumed_at
        host.die_after(setup.seconds + GRACE_SECONDS)
    end
    local succeeded, value = coroutine.resume(call.thread, ...)
    if not succeeded then calls.fail(value) end
    local request = call.request
    if value then
        request.values[call.index], request.unfinished = value, request.unfinished - 1
    else
        call.spent = call.spent + os.clock() - call.resumed_at
    end
    running = nil
end

local function start(request)
    request.values, request.unfinished, request.printed, request.seconds = {}, #request.subjects, 0, 0
    for index, subject in ipairs(request.subjects) do
        if host.now() > request.deadline then return end -- nobody is waiting any more
        local thread = coroutine.create(perform)
        debug.sethook(thread, check_time, "", INSTRUCTIONS_BETWEEN_CHECKS)
        resume({ request = request, index = index, thread = thread, spent = 0, fetches = 0 }, request, subject)
    end
end

local function finish(request)
    local values = table.concat(request.values, ",")
    if #values > MAX_REPLY_BYTES then calls.fail(request.task .. " returned more than 4 MB") end
    host.send(('{"type":"Done","request":%d,"seconds":%f,"values":[%s]}'):format(request.id, request.seconds, values))
end

function calls.serve()
    while true do
        local message = table.remove(postponed, 1) or receive()
        local began, request = host.cpu_time(), message
        if message.ticket then
            local call = fetching[message.ticket]
            fetching[message.ticket], request = nil, call.request
            resume(call, message)
        else
            start(request)
        end
        request.seconds = request.seconds + host.cpu_time() - began
        if request.unfinished == 0 then finish(request) end
    end
end

return calls
