plugin = {
    name = "Query shortcuts",
    version = "1.0",
    description = "Expands your own abbreviations in a query, into words, site: filters or bangs",
    settings = {
        rules = { type = "list", required = true, description = 'Such as "k8s = kubernetes" "@py = site:docs.python.org"' },
    },
}

local expansions = {}
for _, rule in ipairs(config_get("rules") or {}) do
    local word, expansion = tostring(rule):match("^%s*([^%s=]+)%s*=%s*(%S.*)")
    if not word then error(('the rule "%s" is not "word = expansion"'):format(rule), 0) end
    expansions[word:lower()] = expansion
end

local MAX_QUERY_LENGTH = 2000

function on_search(query)
    local expanded = query:gsub("%S+", function(word) return expansions[word:lower()] end)
    if expanded ~= query and #expanded <= MAX_QUERY_LENGTH then return expanded end
end
