plugin = {
    name = "NAME",
    version = "0.1",
    description = "",
}

-- Before the engines are asked. Return another query, or nil to keep this one.
-- function on_search(query, category, params)
--     return nil
-- end

---For each result of each engine. Return it, changed or not, or nil to drop it.
---@param result Result
---@param engine_id string
function on_result(result, engine_id)
    return result
end

-- With each result page. Return other HTML, or nil to keep this. Markup and styles work; scripts do not.
-- While any plugin defines this hook, pages wait for all engines instead of streaming.
-- function on_render(html, query, category)
--     return nil
-- end
