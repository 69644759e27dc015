plugin = {
    name = "Archive links",
    version = "1.0",
    description = "Sends results from sites that have closed to the Wayback Machine, and answers \"archive URL\"",
    settings = {
        sites = { type = "list", default = {}, description = "More sites to read from the archive" },
        archive = { type = "url", default = "https://web.archive.org/web/" },
    },
}

-- Each with a year in which it was still whole: the archive picks its nearest copy. To it, "2" is the latest.
local CLOSED = {
    ["answers.yahoo.com"] = 2020, ["codeplex.com"] = 2017, ["geocities.com"] = 2008, ["gitorious.org"] = 2014,
    ["plus.google.com"] = 2018,
}
for _, site in ipairs(config_get("sites")) do
    CLOSED[tostring(site):lower()] = "2"
end

local function archived(link, year)
    return ("%s/%s/%s"):format(config_get("archive"):gsub("/$", ""), year, link)
end

function on_result(result)
    local url = url_parse(result.url)
    local host = url and url.host
    while host and not CLOSED[host] do
        host = host:match("%.(.*)")
    end
    if host then result.url, result.title = archived(result.url, CLOSED[host]), result.title .. " (archived)" end
    return result
end

function on_answer(query)
    local word, link = query:match("^(%a+)[:%s]%s*(%S+%.%a%S+)$")
    if word and (word:lower() == "archive" or word:lower() == "cache") then
        return { text = "The latest archived copy of " .. link, url = archived(link, "2") }
    end
end
