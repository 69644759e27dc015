plugin = {
    name = "Block list",
    version = "1.1",
    description = "Hides the sites on a list that you subscribe to: a hosts file, plain domains or uBlacklist patterns",
    allow_hosts = {},
    settings = {
        url = { type = "url", required = true, description = "Where the list is; at most 5 MB" },
        hours = { type = "number", default = 24, description = "How often to fetch it again" },
        keep = { type = "list", default = {}, description = "Sites to show even if they are listed" },
    },
}

local RETRY_SECONDS = 300
local HOSTS_IN_A_PART = 3000 -- a stored value holds 1 MB, and a name up to 253 bytes

local blocked, kept, due = {}, {}, 0

-- Only rules that cover a whole site count: a rule for a path must not hide its host.
local function host_of(line)
    line = line:lower():gsub("%s+#.*", ""):match("^%s*(.-)%s*$")
    return line:match("^%*://%*?%.?([%w.-]+)/%*$")
        or line:match("^||([%w.-]+)%^$")
        or line:match("^[%d.]+%s+([%w.-]+)$")
        or line:match("^%*?%.?([%w.-]+)$")
end

local function hosts_in(text)
    local hosts = {}
    for line in text:gmatch("[^\r\n]+") do
        local host = host_of(line)
        if host and host:find(".", 1, true) then hosts[#hosts + 1] = host end
    end
    return hosts
end

local function use(hosts)
    blocked = {}
    for _, host in ipairs(hosts) do
        blocked[host] = true
    end
end

local function read_parts(count)
    local parts = {}
    for number = 1, count do
        parts[number] = store_get("part " .. number) or ""
    end
    return table.concat(parts, "\n")
end

local function save(url, hosts, parts_before)
    local count = math.ceil(#hosts / HOSTS_IN_A_PART)
    store_set("list", nil) -- so that half a list is never taken for the whole
    for number = count + 1, parts_before do
        store_set("part " .. number, nil)
    end
    for number = 1, count do
        local last = math.min(number * HOSTS_IN_A_PART, #hosts)
        local part = table.concat(hosts, "\n", (number - 1) * HOSTS_IN_A_PART + 1, last)
        local stored, problem = store_set("part " .. number, part)
        if not stored then return log("could not keep a copy of the list: " .. problem) end
    end
    store_set("list", { url = url, time = now(), parts = count })
end

-- The store's copy spares the list's host at each reload, and stands in while that is down.
local function refresh()
    local url, lifetime = config_get("url"), config_get("hours") * 3600
    due = now() + RETRY_SECONDS
    local saved = store_get("list")
    if saved and saved.url == url then
        use(hosts_in(saved.hosts or read_parts(saved.parts))) -- version 1.0 stored it whole
        if now() < saved.time + lifetime then
            due = saved.time + lifetime
            return
        end
    end
    local text, problem = http_get(url)
    if problem and problem:find("^larger than") then
        error("the list is over 5 MB; choose a smaller one, or its form with plain domains")
    end
    local hosts = hosts_in(text or "")
    if #hosts == 0 then return log("could not fetch the list: " .. (problem or "it names no site")) end
    use(hosts)
    due = now() + lifetime
    save(url, hosts, saved and saved.parts or 0)
end

for _, host in ipairs(config_get("keep")) do
    kept[tostring(host):lower()] = true
end
if config_get("url") then refresh() end

function on_result(result)
    if now() >= due then refresh() end
    local url, listed = url_parse(result.url), false
    local host = url and url.host
    while host do
        if kept[host] then return result end
        listed, host = listed or blocked[host], host:match("%.(.*)")
    end
    if not listed then return result end
end
