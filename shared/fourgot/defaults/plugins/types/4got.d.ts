// Types for editors, in TypeScript and JavaScript plugins. 4got itself never runs this file.

interface Result {
    url: string;
    title: string;
    /** Always there in a result that a hook is given. */
    snippet?: string;
    /** ISO 8601: a year, a date or a time. */
    published?: string;
    /** The publisher, journal or site. */
    source?: string;
    authors?: string[];
    thumbnail?: string;
    image?: string;
    width?: number;
    height?: number;
    /** A video's player. */
    embed?: string;
    /** Seconds. */
    duration?: number;
    pdf?: string;
    doi?: string;
}

interface MergedResult extends Result {
    /** Those that found it. */
    engines: string[];
}

interface Params {
    page: number;
    /** "all", or a tag such as "de" or "de-AT". */
    language: string;
    time_range: "day" | "week" | "month" | "year" | null;
    safesearch: 0 | 1 | 2;
    /** YYYY-MM-DD, or empty. */
    since: string;
    until: string;
    newest: boolean;
    /** These three are for pictures, or empty. */
    size: string;
    shape: string;
    colour: string;
}

interface Answer {
    text: string;
    title?: string;
    /** Up to 20. */
    rows?: { name: string; value: string | number }[];
    url?: string;
    /** In smaller print, such as a date or a source. */
    note?: string;
}

/** From an engine or a tool that could not do its work. It disables nothing. */
interface Failure {
    error: string;
}

interface Setting {
    type: "string" | "number" | "boolean" | "list" | "url" | "secret";
    default?: unknown;
    description?: string;
    required?: boolean;
}

/** The type of `export const plugin`. */
interface About {
    name?: string;
    version?: string;
    author?: string;
    description?: string;
    /** false: off until the operator turns it on. */
    enabled?: boolean;
    settings?: Record<string, Setting>;
    /** The hosts that it fetches from, beside those in its settings of type "url". Without this, any. */
    allow_hosts?: string[];
    /** For people who have signed in, each with their own values in the store. */
    personal?: boolean;
    engine?: {
        category?: string;
        /** Its bang, beside its name. */
        shortcut?: string;
        paging?: boolean;
        language?: boolean;
        time_range?: boolean;
        safesearch?: boolean;
        /** Seconds between its searches. */
        min_interval?: number;
    };
    /** `parameters` is a JSON Schema. */
    tools?: { name: string; description: string; parameters?: object }[];
}

type Returned<T> = T | null | void | Promise<T | null | void>;

/** Export any of these: `export const on_answer: Hooks["on_answer"] = (query) => ...`. */
interface Hooks {
    /** Another query, or nothing to keep this one. */
    on_search(query: string, category: string, params: Params): Returned<string>;
    on_answer(query: string): Returned<Answer>;
    on_engine(query: string, params: Params): Returned<Result[] | Failure>;
    /** The result, or nothing to drop it. */
    on_result(result: Result, engineId: string): Returned<Result>;
    /** The results in a new order. */
    on_rank(results: MergedResult[], query: string): Returned<Result[]>;
    /** Other HTML, or nothing to keep this. Defining it turns the streaming of pages off. */
    on_render(html: string, query: string, category: string): Returned<string>;
    on_tool(name: string, args: Record<string, any>): Returned<string | Failure>;
}

/** What fetches and the store throw. Left uncaught, it fails one call and does not disable the plugin. */
declare class ServiceError extends Error {}

/** The body of a 2xx answer. Answers are cached for a minute. */
declare function http_get(url: string): Promise<string>;
/** The answer, whatever its status. Its headers' names are in lower case. */
declare function http_request(options: {
    url: string;
    method?: string;
    headers?: Record<string, string>;
    body?: string;
}): Promise<{ status: number; headers: Record<string, string>; body: string }>;
/** null if there is no value. */
declare function store_get(key: string): any;
/** null deletes the key. */
declare function store_set(key: string, value: unknown): true;
/** Unix seconds. */
declare function now(): number;
/** The elements that match a CSS selector. To look inside one, select from its `html`. */
declare function html_select(
    html: string,
    selector: string,
): { text: string; attributes: Record<string, string>; html: string }[];
/** null if it is not an absolute URL. `params` is decoded, with the first value of each name. */
declare function url_parse(url: string): {
    scheme: string;
    host: string;
    port?: number;
    path: string;
    query: string;
    params: Record<string, string>;
    fragment: string;
} | null;
declare function url_encode(text: string | number): string;
/** Makes text safe in HTML and in quoted attributes. */
declare function html_escape(text: string | number): string;
/** null if it is not JSON. */
declare function json_decode(text: string): any;
declare function json_encode(value: unknown): string;
/** The operator's value, else the declared default, else null. */
declare function config_get(key: string): any;
/** Writes a line to the server's log. So does `console.log`. */
declare function log(...words: unknown[]): void;
