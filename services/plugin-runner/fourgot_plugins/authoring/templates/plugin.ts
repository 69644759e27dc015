/// <reference path="types/4got.d.ts" />

export const plugin: About = {
    name: "NAME",
    version: "0.1",
    description: "",
    // settings: { token: { type: "secret", required: true } },
    // allow_hosts: ["api.example.org"],
    // engine: { category: "general" },
    // tools: [{ name: "greet", description: "Greets", parameters: { type: "object", properties: {} } }],
};

// Before the engines are asked. Return another query, or null to keep this one.
// export function on_search(query: string, category: string, params: Params) {
//     return null;
// }

// An instant answer, or null.
// export function on_answer(query: string) {
//     return query === "hello" ? { text: "Hello to you" } : null;
// }

// Makes this plugin an engine. Any hook may be async.
// export async function on_engine(query: string, params: Params) {
//     return JSON.parse(await http_get(`https://api.example.org/search?q=${url_encode(query)}`)).results;
// }

// For each result of each engine. Return it, changed or not, or null to drop it.
export function on_result(result: Result, engineId: string) {
    return result;
}

// With each batch of merged results. Return them in a new order.
// export function on_rank(results: MergedResult[], query: string) {
//     return results;
// }

// With each result page. Return other HTML, or null to keep this. Markup and styles work; scripts do not.
// While any plugin defines this hook, pages wait for all engines instead of streaming.
// export function on_render(html: string, query: string, category: string) {
//     return null;
// }

// When the research agent calls one of `plugin.tools`. Return text.
// export function on_tool(name: string, args: Record<string, any>) {
//     return "Hello";
// }
