// A WASM plugin in AssemblyScript: it marks the results that are PDFs.
import { JSON } from "assemblyscript-json/assembly";
import { args, config_get, input, output, reply, stringify } from "./host";

export function plugin(): i32 {
    return output(`{
        "name": "NAME",
        "version": "0.1",
        "description": "Says which results are PDFs",
        "settings": {"mark": {"type": "string", "default": "[PDF]"}}
    }`);
}

let mark = ""; // read once: settings change only with a reload

export function on_result(): i32 {
    const result = <JSON.Obj>input()[0];
    const page = result.getString("url")!.valueOf().split("#")[0].split("?")[0];
    if (!page.toLowerCase().endsWith(".pdf")) return output("true"); // as it was

    if (!mark) mark = reply(config_get(args([JSON.from("mark")]))).getString("value")!.valueOf();
    result.set("title", `${mark} ${result.getString("title")!.valueOf()}`);
    return output(stringify(result));
}
