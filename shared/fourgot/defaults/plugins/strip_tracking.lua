plugin = {
    name = "Tracking remover",
    version = "1.0",
    description = "Removes tracking parameters from result links",
}

-- These, and every name that starts with utm_. Add your own in 4got.kdl:
--
--     plugin "strip_tracking" {
--         config {
--             extra "campaign" "partner_id"
--         }
--     }
local TRACKERS = [[
    _ga _gl _hsenc _hsmi _openstat dclid fbclid gad_source gbraid gclid gclsrc igshid li_fat_id mc_cid
    mc_eid mkt_tok msclkid mtm_campaign oly_anon_id oly_enc_id pk_campaign srsltid ttclid twclid vero_id
    wbraid yclid
]]

local extra = config_get("extra") or ""
local is_tracker = {}
for name in (TRACKERS .. (type(extra) == "table" and table.concat(extra, " ") or extra)):gmatch("[^%s,]+") do
    is_tracker[name:lower()] = true
end

function on_result(result)
    if not result.url:find("?", 1, true) then return result end
    local page, query, fragment = result.url:match("^([^?#]*)%??([^#]*)(.*)")
    -- The others stay exactly as they were written, since some sites sign their links.
    local kept, removed = {}, false
    for pair in query:gmatch("[^&]+") do
        local name = pair:match("[^=]*"):lower()
        if is_tracker[name] or name:sub(1, 4) == "utm_" then
            removed = true
        else
            kept[#kept + 1] = pair
        end
    end
    if removed then result.url = page .. (#kept > 0 and "?" or "") .. table.concat(kept, "&") .. fragment end
    return result
end
