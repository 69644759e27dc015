export const plugin: About = {
    name: "Freshness",
    version: "1.0",
    description: "Moves recent results up a few places, and further when the query asks for the latest",
    settings: {
        days: { type: "number", default: 90, description: "The age at which a result gains half as much" },
        places: { type: "number", default: 4, description: "How far a result from today moves" },
    },
};

const WANTS_NEWS = /\b(latest|newest|news|recent|today|this (week|month|year))\b/i;

// NaN if it has no date. Many sites put the date in the path.
function ageInDays(result: Result): number {
    const [, year, month, day] = result.url.match(/\/(20\d\d)[/-]([01]\d)(?:[/-]([0-3]\d))?\b/) ?? [];
    const date = result.published ?? `${year}-${month}-${day ?? "01"}`;
    return (now() - Date.parse(date) / 1000) / 86400;
}

export function on_rank(results: MergedResult[], query: string): MergedResult[] {
    const places = config_get("places") * (WANTS_NEWS.test(query) ? 3 : 1);
    const halfLife = config_get("days");
    return results
        .map((result, place) => {
            const age = ageInDays(result);
            // A date in the future is a mistake, or a trick.
            return { result, place: age > -1 ? place - places * 0.5 ** (Math.max(age, 0) / halfLife) : place };
        })
        .sort((a, b) => a.place - b.place)
        .map(({ result }) => result);
}
