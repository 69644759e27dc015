plugin = {
    name = "NAME",
    version = "0.1",
    description = "",
    -- settings = { token = { type = "secret", required = true } },
    -- allow_hosts = { "api.example.org" },
    -- engine = { category = "general" },
    -- tools = { { name = "greet", description = "Greets", parameters = { type = "object", properties = {} } } },
}

-- Before the engines are asked. Return another query, or nil to keep this one.
-- function on_search(query, category, params)
--     return nil
-- end

-- An instant answer, or nil.
-- function on_answer(query)
--     if query == "hello" then return { text = "Hello to you" } end
-- end

-- Makes this plugin an engine. Return its results, or nil and a message if it cannot get them.
-- function on_engine(query, params)
--     return { { url = "https://example.org/", title = query, snippet = "" } }
-- end

---For each result of each engine. Return it, changed or not, or nil to drop it.
---@param result Result
---@param engine_id string
function on_result(result, engine_id)
    return result
end

-- With each batch of merged results. Return them in a new order.
-- function on_rank(results, query)
--     return results
-- end

-- With each result page. Return other HTML, or nil to keep this. Markup and styles work; scripts do not.
-- While any plugin defines this hook, pages wait for all engines instead of streaming.
-- function on_render(html, query, category)
--     return nil
-- end

-- When the research agent calls one of `plugin.tools`. Return text.
-- function on_tool(name, arguments)
--     return "Hello"
-- end
