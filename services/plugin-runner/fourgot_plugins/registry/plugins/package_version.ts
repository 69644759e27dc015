export const plugin: About = {
    name: "Package version",
    version: "1.0",
    description: 'Answers "npm react", "pypi flask" or "crate serde" with the latest version',
    allow_hosts: ["api.deps.dev"],
    settings: { api: { type: "url", default: "https://api.deps.dev/v3" } },
};

interface Version {
    versionKey: { name: string; version: string };
    publishedAt?: string;
    isDefault: boolean;
}

// The words that people type, and what deps.dev calls each system.
const SYSTEMS = new Map([
    ["npm", "npm"],
    ["pypi", "pypi"],
    ["crate", "cargo"],
    ["gem", "rubygems"],
    ["nuget", "nuget"],
]);
const QUESTION = /^(\w+) (@?\w[\w./-]{0,100})(?: latest)?(?: version)?$/;

export async function on_answer(query: string): Promise<Answer | null> {
    const [, word, name] = query.trim().toLowerCase().match(QUESTION) ?? [];
    const system = SYSTEMS.get(word);
    if (!system) return null;
    const found = json_decode(await http_get(`${config_get("api")}/systems/${system}/packages/${url_encode(name)}`));
    const latest: Version | undefined = found?.versions?.find((version: Version) => version.isDefault);
    if (!latest) return null;
    return {
        text: `${latest.versionKey.name} ${latest.versionKey.version}`,
        note: `The latest version${latest.publishedAt ? `, published ${latest.publishedAt.slice(0, 10)}` : ""}`,
        url: `https://deps.dev/${system}/${url_encode(name)}`,
    };
}
