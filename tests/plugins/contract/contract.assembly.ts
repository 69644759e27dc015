// AssemblyScript. It is built beside the worked example's host.ts.
import { Memory } from "@extism/as-pdk";
import { JSON } from "assemblyscript-json/assembly";
import * as host from "./host";
import { input, output, quote, stringify } from "./host";

@external("wasi_snapshot_preview1", "environ_sizes_get")
declare function environ_sizes_get(count: usize, size: usize): u32;
@external("wasi_snapshot_preview1", "fd_prestat_get")
declare function fd_prestat_get(descriptor: u32, status: usize): u32;
@external("wasi_snapshot_preview1", "sock_accept")
declare function sock_accept(descriptor: u32, flags: u32, accepted: usize): u32;
@external("extism:host/env", "http_request")
declare function extism_http_request(request: u64, body: u64): u64;

function text(index: i32): string {
    return input()[index].toString();
}

export function plugin(): i32 {
    return output(`{
        "name": "Contract",
        "version": "1.0",
        "settings": {"limit": {"type": "number", "default": 7}, "words": {"type": "list"}, "token": {"type": "secret"}},
        "engine": {"category": "it", "shortcut": "ct", "paging": true},
        "tools": [{"name": "call", "description": "Calls", "parameters": {"type": "object", "properties": {}}}]
    }`);
}

export function on_search(): i32 {
    return output(quote(`${text(0)} ${text(1)} ${(<JSON.Obj>input()[2]).getString("language")!.valueOf()}`));
}

export function on_answer(): i32 {
    return text(0) == "ask" ? output(`{"text": "é\\nask", "url": "javascript:alert(1)"}`) : 0;
}

export function on_engine(): i32 {
    if (text(0) == "down") return output(`{"error": "the site is down"}`);
    const url = `https://example.com/${(<JSON.Obj>input()[1]).get("page")!.toString()}`;
    return output(`[{"url": "${url}", "title": ${quote(text(0))}}, {"url": "nowhere", "title": "Bad"}]`);
}

export function on_result(): i32 {
    const result = <JSON.Obj>input()[0];
    const title = result.getString("title")!.valueOf();
    if (title == "change") result.set("snippet", result.getString("snippet")!.valueOf() + text(1));
    return title == "drop" ? 0 : output(stringify(result));
}

export function on_rank(): i32 {
    const results = (<JSON.Arr>input()[0]).valueOf();
    const third = stringify(results[2]);
    return output(`[${third}, {"url": "https://unknown.example/"}, ${third}, ${stringify(results[0])}]`);
}

export function on_render(): i32 {
    return output(quote(text(0) + text(1) + text(2)));
}

export function on_results(): i32 {
    return 0;
}

export function on_tool(): i32 {
    const name = text(0), call = <JSON.Obj>input()[1];
    if (name == "throw") throw new Error("on purpose");
    if (name == "loop") while (true) {}
    if (name == "hoard") for (const kept: ArrayBuffer[] = []; ; ) kept.push(new ArrayBuffer(100_000));
    if (name == "wrong") return output("5");
    if (name == "reach") return output(quote(`[${reachable().join(",")}]`));
    const given = host.args(call.getArr("given")!.valueOf());
    const reply = host.reply(dispatch(call.getString("name")!.valueOf(), given));
    if (reply.has("error")) return output(stringify(reply));
    return output(quote(reply.has("value") ? stringify(reply.get("value")!) : "null"));
}

function reachable(): string[] {
    const found: string[] = [], scratch = memory.data(16);
    if (environ_sizes_get(scratch, scratch + 4) == 0 && load<u32>(scratch) > 0) found.push('"environment"');
    if (fd_prestat_get(3, scratch) == 0) found.push('"a folder"');
    if (sock_accept(3, 0, scratch) == 0) found.push('"a socket"');
    return found;
}

function dispatch(name: string, given: u64): u64 {
    if (name == "config_get") return host.config_get(given);
    if (name == "html_escape") return host.html_escape(given);
    if (name == "html_select") return host.html_select(given);
    if (name == "http_get") return host.http_get(given);
    if (name == "http_request") return host.http_request(given);
    if (name == "log") return host.log(given);
    if (name == "now") return host.now(given);
    if (name == "store_get") return host.store_get(given);
    if (name == "store_set") return host.store_set(given);
    if (name == "url_encode") return host.url_encode(given);
    if (name == "url_parse") return host.url_parse(given);
    return extism_http_request(Memory.allocateString(name).offset, 0); // `name` is the request, as JSON
}
