export const plugin: About = {
    name: "Bookmarks",
    version: "1.1",
    description: "An engine for your bookmarks in linkding, for people who have signed in",
    personal: true,
    engine: { category: "general", shortcut: "ld", paging: true },
    allow_hosts: [],
    settings: {
        url: { type: "url", required: true, description: "Your linkding" },
        token: { type: "secret", required: true, description: "From its settings, under Integrations" },
    },
};

interface Bookmark {
    url: string;
    title: string;
    description: string;
    tag_names: string[];
}

const PAGE_SIZE = 10;

export async function on_engine(query: string, params: Params): Promise<Result[]> {
    const base = config_get("url").replace(/\/$/, "");
    const response = await http_request({
        url: `${base}/api/bookmarks/?q=${url_encode(query)}&limit=${PAGE_SIZE}&offset=${(params.page - 1) * PAGE_SIZE}`,
        headers: { Authorization: `Token ${config_get("token")}` },
    });
    const bookmarks: Bookmark[] | undefined = json_decode(response.body)?.results;
    if (!Array.isArray(bookmarks)) throw new ServiceError(`linkding gave no bookmarks (HTTP ${response.status})`);
    return bookmarks.map((bookmark) => ({
        url: bookmark.url,
        title: bookmark.title || bookmark.url,
        snippet: [bookmark.description, ...bookmark.tag_names.map((tag) => `#${tag}`)].join(" "),
    }));
}
