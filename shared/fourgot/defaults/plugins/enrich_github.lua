plugin = {
    name = "GitHub enricher",
    version = "1.0",
    description = "Adds the stars and the language to results that are GitHub repositories",
    enabled = false,
}

-- It tells GitHub which repositories come up in your searches. Turn it on in 4got.kdl:
--
--     plugin "enrich_github" {
--         enabled true
--         allow-hosts "api.github.com"
--     }
local API = config_get("api") or "https://api.github.com"

-- GitHub's own pages that look like owner/repository.
local NOT_OWNERS = {
    about = true, collections = true, features = true, marketplace = true, orgs = true, resources = true,
    solutions = true, sponsors = true, topics = true, trending = true,
}

local function short(count)
    return count < 1000 and tostring(count) or ("%.1fk"):format(count / 1000)
end

function on_result(result)
    local url = url_parse(result.url)
    if not url or url.host:gsub("^www%.", "") ~= "github.com" then return result end
    local owner, name = url.path:match("^/([%w-]+)/([%w._-]+)/?$")
    if not owner or NOT_OWNERS[owner] then return result end

    local repository = json_decode(http_get(("%s/repos/%s/%s"):format(API, owner, name)))
    if type(repository) ~= "table" or type(repository.stargazers_count) ~= "number" then return result end
    local facts = { "★ " .. short(repository.stargazers_count) }
    if type(repository.language) == "string" then table.insert(facts, repository.language) end
    if repository.archived then table.insert(facts, "archived") end
    if result.snippet ~= "" then table.insert(facts, result.snippet) end
    result.snippet = table.concat(facts, " · ")
    return result
end
