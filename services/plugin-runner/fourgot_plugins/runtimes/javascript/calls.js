// Gives a plugin its functions, and runs its hooks for `host.py`. Values cross to Python as JSON.
(function (call, rearm, done, fail, hooks) {
    "use strict";
    const { parse, stringify } = JSON;
    const REARM_MILLISECONDS = 100;
    const fetches = new Map(); // the promises that wait for an answer, by ticket
    let exported = {};

    // Not the plugin's fault, so it fails one call and does not disable the plugin.
    class ServiceError extends Error {
        name = "ServiceError";
    }

    function value(reply) {
        if (reply.error) throw new ServiceError(reply.error);
        return reply.value;
    }

    const ask = (name, args, wait = true) => parse(call(name, stringify(args), wait));
    // Further arguments are ignored, so that `urls.map(http_get)` works.
    const orNull = (name) => (first) => ask(name, [first]).value ?? null;
    const orThrow = (name, count = 1) => (...args) => value(ask(name, args.slice(0, count)));

    async function fetch(name, request) {
        const reply = ask(name, [request], false);
        return value(reply.error ? reply : await new Promise((resolve) => fetches.set(reply.ticket, resolve)));
    }

    // Without this `toString`, a forgotten `await` would go on with the text "[object Promise]".
    const fetching = (name) => (request) =>
        Object.assign(fetch(name, request), {
            toString() {
                throw new TypeError(`write \`await\` before ${name}`);
            },
        });

    function log(...words) {
        const isPlain = (word) => typeof word === "object" && !(word instanceof Error);
        ask("log", words.map((word) => (isPlain(word) ? word : String(word))));
    }

    function json_decode(text) {
        try {
            return parse(text);
        } catch (error) {
            if (error instanceof SyntaxError) return null;
            throw error;
        }
    }

    Object.assign(globalThis, {
        http_get: fetching("http_get"),
        http_request: fetching("http_request"),
        store_get: orThrow("store_get"),
        store_set: orThrow("store_set", 2),
        html_select: orThrow("html_select", 2),
        config_get: orNull("config_get"),
        url_parse: orNull("url_parse"),
        url_encode: orThrow("url_encode"),
        html_escape: orThrow("html_escape"),
        now: () => Date.now() / 1000,
        json_encode: (value) => stringify(value),
        json_decode,
        log,
        print: log,
        console: { log, debug: log, info: log, warn: log, error: log },
        ServiceError,
    });

    // An export may be a type, or a constant whose line has not run yet.
    function lookUp(name) {
        try {
            return exported[name]();
        } catch {
            return undefined;
        }
    }

    async function load(script) {
        await (0, eval)(script)((getters) => (exported = getters));
        const functions = {};
        for (const name of Object.keys(exported)) {
            const item = lookUp(name);
            if (typeof item === "function") functions[name] = item.lineNumber ?? 0;
            else if (hooks.includes(name)) throw `${name} must be a function, not a ${typeof item}`;
        }
        return { plugin: lookUp("plugin") ?? {}, functions };
    }

    async function on_result(url, title, snippet, engine, whole) {
        const result = await lookUp("on_result")({ ...whole, url, title, snippet }, engine);
        if (!result?.url) return result;
        const sameText = result.url === url && result.title === title && result.snippet === snippet;
        if (sameText && !whole && Object.keys(result).length === 3) return true; // keep it as it was
        // As nil does in Lua, null leaves a field out.
        return Object.fromEntries(Object.entries(result).filter(([, field]) => field !== null));
    }

    async function run(task, args) {
        if (task === "load") return load(...args);
        try {
            const returned = await (task === "on_result" ? on_result : lookUp(task))(...args);
            return returned === false ? null : returned;
        } catch (error) {
            if (!(error instanceof ServiceError)) throw error;
            if (task === "on_engine" || task === "on_tool") return { error: error.message };
            return task === "on_result" || null; // true keeps the result as it was
        }
    }

    // Half of a surrogate pair, which `slice` can leave, is not text that the runner accepts.
    function encode(values) {
        const text = stringify(values);
        if (!text.includes("\\ud")) return text;
        return stringify(values, (_, item) => (typeof item === "string" ? item.toWellFormed() : item));
    }

    // Starts all the calls of a request, so that their fetches overlap. False: its caller has left.
    function start(message) {
        const { id, task, columns, deadline } = parse(message);
        const calls = [];
        let armedAt = Date.now();
        for (let index = 0; index < columns[0].length; index++) {
            const time = Date.now();
            if (time > deadline * 1000) return false;
            if (time - armedAt > REARM_MILLISECONDS) {
                armedAt = time;
                rearm();
            }
            calls.push(run(task, columns.map((column) => column[index])));
        }
        Promise.all(calls).then((values) => done(id, encode(values))).catch(fail);
        return true;
    }

    function answer(message) {
        const reply = parse(message);
        fetches.get(reply.ticket)(reply);
        fetches.delete(reply.ticket);
    }

    const operations = {
        start,
        answer,
        declared: (key) => stringify(lookUp("plugin")?.settings?.[key] ?? null),
        describe: (error) => stringify([String(error ?? "out of memory"), String(error?.stack ?? "")]),
    };
    return (name) => operations[name];
});
