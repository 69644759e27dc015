plugin = {
    name = "Privacy front ends",
    version = "1.1",
    description = "Opens YouTube, Reddit, X, Medium and Stack Overflow results in the front ends that you choose",
    settings = {
        youtube = { type = "url", description = "An Invidious or Piped instance" },
        reddit = { type = "url", description = "A Redlib instance" },
        twitter = { type = "url", description = "Your own Nitter instance; most public ones have closed" },
        medium = { type = "url", description = "A Scribe instance" },
        stackoverflow = { type = "url", description = "An AnonymousOverflow instance" },
    },
}

local SETTING_BY_SITE = {
    ["youtube.com"] = "youtube", ["youtube-nocookie.com"] = "youtube", ["youtu.be"] = "youtube",
    ["reddit.com"] = "reddit", ["twitter.com"] = "twitter", ["x.com"] = "twitter", ["medium.com"] = "medium",
    ["stackoverflow.com"] = "stackoverflow",
}
local SAME_SITE = { www = true, m = true, mobile = true, old = true, new = true }

local function rewritten(link)
    local url = url_parse(link)
    if not url then return link end
    local prefix, rest = url.host:match("^(%w+)%.(.*)")
    local site = SAME_SITE[prefix] and rest or url.host
    local front_end = SETTING_BY_SITE[site] and config_get(SETTING_BY_SITE[site])
    if not front_end then return link end
    local tail = link:match("://[^/?#]*(.*)")
    if site == "youtu.be" then
        tail = "/watch?v=" .. url.path:sub(2) .. (url.query == "" and "" or "&" .. url.query)
    end
    return front_end:gsub("/$", "") .. tail
end

function on_result(result)
    result.url = rewritten(result.url)
    if result.embed then result.embed = rewritten(result.embed) end
    return result
end
