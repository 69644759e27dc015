plugin = {
    name = "Search elsewhere",
    version = "1.0",
    description = "Adds links below the results that repeat the search on other sites. Pages then wait for all engines.",
    settings = {
        links = {
            type = "list",
            description = "Each a name, then = and an address with %s for the query",
            default = {
                "Wikipedia = https://en.wikipedia.org/w/index.php?search=%s",
                "OpenStreetMap = https://www.openstreetmap.org/search?query=%s",
                "Internet Archive = https://archive.org/search?query=%s",
            },
        },
    },
}

local sites = {}
for _, link in ipairs(config_get("links")) do
    local name, address = tostring(link):match("^%s*(.-)%s*=%s*(https?://%S+)")
    if not name then error(('the link "%s" is not "name = https://address"'):format(link), 0) end
    sites[#sites + 1] = { name = name, address = address }
end

function on_render(html, query)
    local links = {}
    for index, site in ipairs(sites) do
        -- Functions, because gsub gives % a meaning in a replacement string.
        local address = site.address:gsub("%%s", function() return url_encode(query) end)
        links[index] = ('<a href="%s" rel="noreferrer">%s</a>'):format(html_escape(address), html_escape(site.name))
    end
    local row = ('<nav aria-label="Search elsewhere" style="margin-block: 1.5rem">Also search %s</nav>')
        :format(table.concat(links, " · "))
    return (html:gsub("</main>", function(tag) return row .. tag end, 1))
end
