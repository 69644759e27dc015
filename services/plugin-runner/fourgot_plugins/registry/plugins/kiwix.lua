plugin = {
    name = "Kiwix",
    version = "1.0",
    description = "An engine for the offline Wikipedia, or any other book, on your kiwix-serve",
    engine = { category = "general", shortcut = "kx", paging = true },
    allow_hosts = {},
    settings = {
        url = { type = "url", required = true, description = "Your kiwix-serve" },
        book = { type = "string", required = true, description = "The name of its file, without .zim" },
    },
}

local PAGE_SIZE = 10

function on_engine(query, params)
    local base = config_get("url"):gsub("/$", "")
    local page, problem = http_get(("%s/search?content=%s&pattern=%s&start=%d&pageLength=%d"):format(
        base, url_encode(config_get("book")), url_encode(query), (params.page - 1) * PAGE_SIZE, PAGE_SIZE))
    if not page then return nil, problem end
    local origin, results = base:match("^%a+://[^/]+"), {}
    for _, item in ipairs(html_select(page, ".results li") or {}) do
        local link, excerpt = html_select(item.html, "a[href^='/']")[1], html_select(item.html, "cite")[1]
        if link then
            results[#results + 1] =
                { url = origin .. link.attributes.href, title = link.text, snippet = excerpt and excerpt.text }
        end
    end
    return results
end
