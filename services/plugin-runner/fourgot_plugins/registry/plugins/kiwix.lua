plugin = {
    name = "Kiwix",
    version = "1.1",
    description = "An engine for the offline Wikipedia, or any other book, on your kiwix-serve",
    engine = { category = "general", shortcut = "kx", paging = true },
    allow_hosts = {},
    settings = {
        url = { type = "url", required = true, description = "Your kiwix-serve" },
        book = { type = "string", required = true, description = "The name of its file" },
    },
}

local PAGE_SIZE = 10
local ACCENTED = {
    a = "àáâãäåāăą", c = "çćč", d = "ď", e = "èéêëēėęě", g = "ğ", i = "ìíîïī", n = "ñńň", o = "òóôõöōő", r = "ř",
    s = "śşšș", t = "ţťț", u = "ùúûüūůű", y = "ýÿ", z = "źżž",
    A = "ÀÁÂÃÄÅ", C = "ÇĆČ", E = "ÈÉÊË", I = "ÌÍÎÏİ", N = "Ñ", O = "ÒÓÔÕÖ", S = "ŚŞŠ", U = "ÙÚÛÜ", Z = "ŹŻŽ",
}

-- Kiwix names a book after its file, with _ for a space, plus for + and no accents.
local function book_name(file)
    local plain = { [" "] = "_", ["+"] = "plus" }
    for letter, forms in pairs(ACCENTED) do
        for form in forms:gmatch(utf8.charpattern) do plain[form] = letter end
    end
    for mark = 0x300, 0x36f do plain[utf8.char(mark)] = "" end -- macOS writes an accent after its letter
    return (file:gsub("%.zim%a*$", ""):gsub(utf8.charpattern, plain))
end

function on_engine(query, params)
    local base = config_get("url"):gsub("/$", "")
    local page, problem = http_get(("%s/search?content=%s&pattern=%s&start=%d&pageLength=%d"):format(
        base, url_encode(book_name(config_get("book"))), url_encode(query), (params.page - 1) * PAGE_SIZE, PAGE_SIZE))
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
