// `on_tool` calls any function by name, such as html_select.
interface Call {
    name: string;
    given: unknown[];
}

export const plugin: About = {
    name: "Contract",
    version: "1.0",
    settings: {
        limit: { type: "number", default: 7 },
        words: { type: "list" },
        token: { type: "secret" },
    },
    engine: { category: "it", shortcut: "ct", paging: true },
    tools: [{ name: "call", description: "Calls", parameters: { type: "object", properties: {} } }],
};

export const on_search = (query: string, category: string, params: Params): string =>
    [query, category, params.language].join(" ");

export function on_answer(query: string) {
    if (query === "ask") return { text: `é\n${query}`, url: "javascript:alert(1)" };
}

export async function on_engine(query: string, params: Params) {
    if (query === "down") throw new ServiceError("the site is down");
    return [{ url: `https://example.com/${params.page}`, title: query }, { url: "nowhere", title: "Bad" }];
}

export function on_result(result: Result, engine: string): Result | null {
    if (result.title === "change") result.snippet += engine;
    return result.title === "drop" ? null : result;
}

export function on_rank(results: MergedResult[]) {
    return [results[2], { url: "https://unknown.example/" }, results[2], results[0]];
}

export function on_render(html: string, query: string, category: string) {
    return html + query + category;
}

export function on_results() {}

export async function on_tool(name: string, call: Call) {
    const globals = globalThis as Record<string, any>;
    if (name === "throw") throw new Error("on purpose");
    if (name === "loop") while (true) await null;
    if (name === "hoard") for (const kept: number[][] = []; ; ) kept.push(new Array(10_000).fill(0));
    if (name === "wrong") return 5;
    if (name === "reach") {
        const names = ["std", "os", "require", "process", "fetch", "Deno", "call", "rearm", "done", "fail"];
        const modules = await Promise.all(["std", "os"].map((module) => import(module).catch(() => null)));
        return JSON.stringify([...names.filter((each) => each in globals), ...modules.filter(Boolean)]);
    }
    return JSON.stringify((await globals[call.name](...call.given)) ?? null);
}
