// 4got's side of a plugin, in AssemblyScript. Arguments are a JSON list, and each value is JSON.
import { Host, Memory } from "@extism/as-pdk";
import { error_set, length } from "@extism/as-pdk/lib/env";
import { JSON } from "assemblyscript-json/assembly";

@external("extism:host/user", "config_get") export declare function config_get(args: u64): u64;
@external("extism:host/user", "html_escape") export declare function html_escape(args: u64): u64;
@external("extism:host/user", "html_select") export declare function html_select(args: u64): u64;
@external("extism:host/user", "http_get") export declare function http_get(args: u64): u64;
@external("extism:host/user", "http_request") export declare function http_request(args: u64): u64;
@external("extism:host/user", "log") export declare function log(args: u64): u64;
@external("extism:host/user", "now") export declare function now(args: u64): u64;
@external("extism:host/user", "store_get") export declare function store_get(args: u64): u64;
@external("extism:host/user", "store_set") export declare function store_set(args: u64): u64;
@external("extism:host/user", "url_encode") export declare function url_encode(args: u64): u64;
@external("extism:host/user", "url_parse") export declare function url_parse(args: u64): u64;

/** The arguments of the hook that is running. */
export function input(): JSON.Value[] {
    return (<JSON.Arr>JSON.parse(Host.input())).valueOf();
}

/** Ends a hook: `return output(json)`. A hook that returns 0 without it gives null. */
export function output(json: string): i32 {
    Host.output(Uint8Array.wrap(String.UTF8.encode(json)));
    return 0;
}

/** Arguments for one of the functions above: `reply(http_get(args([JSON.from(url)])))`. */
export function args(values: JSON.Value[]): u64 {
    return Memory.allocateString(list(values)).offset;
}

/** What one of the functions above gave: an object with a `value` or an `error`. */
export function reply(offset: u64): JSON.Obj {
    return <JSON.Obj>JSON.parse(new Memory(offset, length(offset)).toUint8Array());
}

/** The library's own `stringify` writes line breaks in a way that is not JSON. */
export function stringify(value: JSON.Value): string {
    if (value.isArr) return list((<JSON.Arr>value).valueOf());
    if (value.isObj) {
        const fields: string[] = [], keys = (<JSON.Obj>value).keys;
        for (let i = 0; i < keys.length; i++) {
            fields.push(quote(keys[i]) + ":" + stringify((<JSON.Obj>value).get(keys[i])!));
        }
        return `{${fields.join(",")}}`;
    }
    return value.isString ? quote(value.toString()) : value.stringify();
}

export function quote(text: string): string {
    let quoted = '"', from = 0;
    for (let i = 0; i < text.length; i++) {
        const code = text.charCodeAt(i);
        if (code < 0x20 || code == 0x22 || code == 0x5c) {
            quoted += text.slice(from, i) + "\\u" + code.toString(16).padStart(4, "0");
            from = i + 1;
        }
    }
    return quoted + text.slice(from) + '"';
}

function list(values: JSON.Value[]): string {
    return `[${values.map<string>((value: JSON.Value) => stringify(value)).join(",")}]`;
}

function abortWithMessage(message: string | null, file: string | null, line: u32, column: u32): void {
    error_set(Memory.allocateString(`${message ? message : "aborted"} (${file ? file : ""}:${line})`).offset);
}
