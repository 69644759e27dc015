-- `on_tool` calls any function by name, such as html_select.
plugin = {
    name = "Contract",
    version = "1.0",
    settings = {
        limit = { type = "number", default = 7 },
        words = { type = "list" },
        token = { type = "secret" },
    },
    engine = { category = "it", shortcut = "ct", paging = true },
    tools = { { name = "call", description = "Calls", parameters = { type = "object", properties = {} } } },
}

function on_search(query, category, params)
    return table.concat({ query, category, params.language }, " ")
end

function on_answer(query)
    if query == "ask" then return { text = "é\n" .. query, url = "javascript:alert(1)" } end
end

function on_engine(query, params)
    if query == "down" then return nil, "the site is down" end
    return { { url = "https://example.com/" .. params.page, title = query }, { url = "nowhere", title = "Bad" } }
end

function on_result(result, engine)
    if result.title == "drop" then return nil end
    if result.title == "change" then result.snippet = result.snippet .. engine end
    return result
end

function on_rank(results, query)
    return { results[3], { url = "https://unknown.example/" }, results[3], results[1] }
end

function on_render(html, query, category)
    return html .. query .. category
end

function on_results() end

function on_tool(name, arguments)
    if name == "throw" then error("on purpose") end
    if name == "loop" then while true do end end
    if name == "hoard" then local kept = {} while true do kept[#kept + 1] = ("x"):rep(1e5) end end
    if name == "wrong" then return 5 end
    if name == "reach" then return json_encode({ io or os or require or load or dofile or package or debug }) end
    local value, problem = _G[arguments.name](table.unpack(arguments.given))
    if problem then return nil, problem end
    return json_encode(value)
end
