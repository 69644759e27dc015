-- Answers the runner's requests; `protocol.py` describes the messages. Calls run in coroutines, so
-- the fetches of a batch overlap. The first error ends the process.
local modules = ...
local host, setup, json, tasks = modules.host, modules.setup, modules.json, modules.tasks

local MAX_FETCHES = 50 -- in one call
local MAX_ARGUMENTS_BYTES = 1024 * 1024
local MAX_REPLY_BYTES = 4 * 1024 * 1024
local INSTRUCTIONS_BETWEEN_CHECKS = 10000
local REARM_SECONDS = 0.1
local DONE = '{"type":"Done","request":%d,"seconds":%f,"values":[%s]}'

local calls = {}
local running -- the worker whose coroutine is running, or ran last
local fetching, tickets = {}, 0 -- workers that wait for a fetch, by ticket
local armed_at = -math.huge

local function send(message)
    host.send(json.encode(message))
end

local function receive(ticket)
    host.receive(ticket)
    return table.remove(host.inbox)
end

-- As "file:line: ", the innermost line of the plugin's that is running, or else where its hook starts.
local function place()
    if not running then return setup.file .. ": " end
    for level = 0, 200 do
        local frame = debug.getinfo(running.thread, level, "Sl")
        if not frame then break end
        if frame.source == "=" .. setup.file then return ("%s:%d: "):format(setup.file, frame.currentline) end
    end
    local line = tasks.hook_lines[running.request.task]
    return setup.file .. (line and ":" .. line or "") .. ": "
end

function calls.fail(problem)
    host.lift_memory_limit()
    if type(problem) ~= "string" then problem = "raised a " .. type(problem) .. " as its error" end
    problem = problem:sub(1, 2000):gsub("^4got:%d+: ", "")
    if problem:sub(1, #setup.file + 1) ~= setup.file .. ":" then problem = place() .. problem end
    send({ type = "Failed", error = problem })
    os.exit()
end

-- Puts off the kill that ends what `check_time` cannot, and gives the time of day.
local function rearm()
    local now = host.now()
    if now > armed_at + REARM_SECONDS or now < armed_at then
        armed_at = now
        host.die_after(setup.seconds)
    end
    return now
end

-- Reading the clock costs more than most calls do, so a call's time starts at its first check.
local function check_time()
    local now = os.clock()
    running.spent, running.checked_at = running.spent + now - (running.checked_at or now), now
    if running.spent > setup.seconds then calls.fail(("timed out after %g s"):format(setup.seconds)) end
    rearm() -- the kernel's timer is coarser, and on a busy machine could otherwise come first
end

-- Has the runner do what this process cannot. Other calls go on during a fetch, but not while the store
-- answers, so that they cannot come between reading a value and writing it.
local function ask(name, ...)
    local is_fetch = name:find("^http")
    if is_fetch then
        if running.fetches == MAX_FETCHES then return nil, "too many fetches in one call" end
        running.fetches = running.fetches + 1
    end
    tickets = tickets + 1
    local ticket = tickets
    local message = { type = "Ask", request = running.request.id, ticket = ticket, arguments = { ... } }
    message["function"] = name
    local encoded, line = pcall(json.encode, message)
    if not encoded then return nil, line end
    if #line > MAX_ARGUMENTS_BYTES then return nil, name .. " was given more than 1 MB" end
    host.send(line)
    local answer
    if is_fetch and coroutine.isyieldable() then -- it is not inside a callback of `gsub` or `sort`
        fetching[ticket] = running
        answer = coroutine.yield()
    else
        answer = receive(ticket)
    end
    if answer.error then return nil, answer.error end
    return answer.value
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
    if #line >= room then line = line:sub(1, room) .. "\n[the rest of the output was cut]" end
    send({ type = "Printed", request = request.id, text = line })
end

local env = modules.environment(ask, print)

-- Makes the request's calls that nobody has begun, unless its caller has stopped waiting.
local function work(worker)
    local request = worker.request
    local task, columns = tasks.named[request.task], request.columns
    -- A task has up to five arguments. A loop over them would cost more than most calls do.
    local a, b, c, d, e = columns[1], columns[2] or {}, columns[3] or {}, columns[4] or {}, columns[5] or {}
    while request.begun < #a and rearm() < request.deadline do
        local index = request.begun + 1
        request.begun, request.running = index, request.running + 1
        worker.spent, worker.checked_at, worker.fetches = 0, nil, 0
        local value = task(env, a[index], b[index], c[index], d[index], e[index])
        request.values[index] = value == true and "true" or json.encode(value) -- the verdict on most results
        request.running = request.running - 1
    end
end

local function resume(worker, ...)
    running, worker.checked_at = worker, nil
    rearm()
    local succeeded, problem = coroutine.resume(worker.thread, ...)
    if not succeeded then calls.fail(problem) end
end

-- One worker does it all, unless it stops to fetch: then another takes over the rest.
local function start(request)
    request.values, request.begun, request.running = {}, 0, 0
    request.printed, request.seconds = 0, 0
    repeat
        local worker = { request = request, thread = coroutine.create(work), spent = 0 }
        debug.sethook(worker.thread, check_time, "", INSTRUCTIONS_BETWEEN_CHECKS)
        resume(worker, worker)
    until coroutine.status(worker.thread) == "dead"
end

local function finish(request)
    if request.begun < #request.columns[1] then return send({ type = "Expired", request = request.id }) end
    local values = table.concat(request.values, ",")
    if #values > MAX_REPLY_BYTES then calls.fail(request.task .. " returned more than 4 MB") end
    host.send(DONE:format(request.id, request.seconds, values))
end

function calls.serve()
    while true do
        local message = receive()
        local began, request = host.cpu_time(), message
        if message.ticket then
            local worker = fetching[message.ticket]
            fetching[message.ticket], request = nil, worker.request
            resume(worker, message)
        else
            start(request)
        end
        request.seconds = request.seconds + host.cpu_time() - began
        if request.running == 0 then finish(request) end
    end
end

return calls
