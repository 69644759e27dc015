plugin = {
    name = "Variety",
    version = "1.0",
    description = "Stops one site from filling the top of the page: its further results move down",
    settings = {
        per_site = { type = "number", default = 2, description = "How many of a site's results keep their place" },
    },
}

function on_rank(results, query)
    if query:lower():find("%f[%w]site:") then return nil end
    local first, later, seen = {}, {}, {}
    for _, result in ipairs(results) do
        local url = url_parse(result.url)
        local site = url and url.host:gsub("^www%.", "") or result.url
        seen[site] = (seen[site] or 0) + 1
        table.insert(seen[site] <= config_get("per_site") and first or later, result)
    end
    return table.move(later, 1, #later, #first + 1, first)
end
