plugin = {
    name = "Ad blocker",
    version = "1.0",
    description = "Removes results that lead to advertising networks",
}

-- A host covers its subdomains, and a path covers what lies below it. Add your own in 4got.kdl:
--
--     plugin "block_ads" {
--         config {
--             extra "ads.example.com" "example.org/sponsored"
--         }
--     }
local ADS = {
    "adform.net", "adnxs.com", "adroll.com", "adsrvr.org", "amazon-adsystem.com", "criteo.com",
    "doubleclick.net", "googleadservices.com", "googlesyndication.com", "mgid.com", "outbrain.com",
    "pubmatic.com", "revcontent.com", "rubiconproject.com", "taboola.com",
    "amazon.com/gp/slredirect", "amazon.com/sspa/click", "bing.com/aclick", "bing.com/aclk",
    "duckduckgo.com/y.js", "facebook.com/ads", "google.com/aclk",
}

local blocked_paths = {} -- by host; each ends in a slash

local function as_folder(path)
    return path:lower() .. (path:sub(-1) == "/" and "" or "/")
end

local function block(entry)
    local url = url_parse("https://" .. entry:gsub("^%a+://", ""):gsub("^%*?%.", ""):gsub("^www%.", ""))
    if not url then error("extra: " .. entry .. " is not a host or a host/path") end
    blocked_paths[url.host] = blocked_paths[url.host] or {}
    table.insert(blocked_paths[url.host], as_folder(url.path))
end

local extra = config_get("extra") or {}
for _, list in ipairs({ ADS, type(extra) == "table" and extra or { extra } }) do
    for _, entries in ipairs(list) do
        for entry in tostring(entries):gmatch("[^%s,]+") do
            block(entry)
        end
    end
end

-- This runs for every result, and the usual link does not need the whole of url_parse.
local function host_of(link)
    return link:match("^https?://([a-z0-9.-]*[a-z])/") or (url_parse(link) or {}).host
end

function on_result(result)
    local host = host_of(result.url)
    while host do
        local paths = blocked_paths[host]
        if paths then
            local folder = as_folder(url_parse(result.url).path)
            for _, path in ipairs(paths) do
                if folder:sub(1, #path) == path then return nil end
            end
        end
        host = host:match("%.(.*)")
    end
    return result
end
