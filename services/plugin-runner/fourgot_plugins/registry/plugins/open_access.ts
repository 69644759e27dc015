export const plugin: About = {
    name: "Open access",
    version: "1.0",
    description: "Sends papers to a free, legal copy where Unpaywall knows one",
    allow_hosts: ["api.unpaywall.org"],
    settings: {
        email: { type: "string", required: true, description: "Unpaywall asks each caller for an address" },
        api: { type: "url", default: "https://api.unpaywall.org/v2" },
    },
};

interface Copy {
    url: string;
    url_for_pdf: string | null;
}

// Publishers put the DOI in their paths, sometimes with the name of a view after it.
function doiIn(link: string): string | undefined {
    const path = url_parse(link)?.path.replace(/%2f/gi, "/") ?? "";
    return path.match(/\/(10\.\d{4,9}\/.+?)(?:\/(?:abstract|full|meta|pdf)|\.pdf)?\/?$/)?.[1];
}

export async function on_result(result: Result): Promise<Result> {
    const doi = result.doi ?? doiIn(result.url);
    if (!doi || result.pdf) return result;
    const path = doi.split("/").map(url_encode).join("/");
    const paper = json_decode(await http_get(`${config_get("api")}/${path}?email=${url_encode(config_get("email"))}`));
    const copy: Copy | undefined = paper?.best_oa_location;
    if (typeof copy?.url !== "string" || !/^https?:\/\//.test(copy.url)) return result;
    const snippet = ["Open access", result.snippet].filter(Boolean).join(" · ");
    return { ...result, url: copy.url, snippet, doi, pdf: copy.url_for_pdf ?? undefined };
}
