plugin = {
    name = "Host rewriter",
    version = "1.0",
    description = "Points results at another host, such as a lighter front end or a mirror",
    enabled = false,
}

-- Turn it on in 4got.kdl, with each host and its replacement. A host also covers its www. form.
--
--     plugin "rewrite_hosts" {
--         enabled true
--         config {
--             "reddit.com" "old.reddit.com"
--             "youtube.com" "http://videos.home.example:3000"
--         }
--     }
function on_result(result)
    local url = url_parse(result.url)
    local target = url and (config_get(url.host) or config_get((url.host:gsub("^www%.", ""))))
    if not target then return result end
    if not target:find("://", 1, true) then target = url.scheme .. "://" .. target end
    result.url = target:gsub("/$", "") .. result.url:match("://[^/?#]*(.*)")
    return result
end
