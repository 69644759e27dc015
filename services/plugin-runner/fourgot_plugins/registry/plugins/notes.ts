export const plugin: About = {
    name: "Notes",
    version: "1.1",
    description: "Lets the research agent save notes and find them in later runs. Each person has their own.",
    personal: true,
    tools: [
        {
            name: "save_note",
            description: "Save a note for later runs, when the user asks you to remember something. It replaces a note with the same title; empty text deletes that note.",
            parameters: {
                type: "object",
                properties: { title: { type: "string" }, text: { type: "string" } },
                required: ["title", "text"],
            },
        },
        {
            name: "find_notes",
            description: "Find the notes saved in earlier runs that hold any of these words. With no words, the latest.",
            parameters: { type: "object", properties: { words: { type: "string" } } },
        },
    ],
};

interface Note {
    title: string;
    text: string;
    saved: string;
}

const MAX_NOTES = 200;
const MAX_LENGTH = 1000;
const SHOWN = 10;

function save(notes: Note[], title: string, text: string): string | Failure {
    if (!title) return { error: "a note needs a title" };
    if (title.length + text.length > MAX_LENGTH) return { error: `a note holds up to ${MAX_LENGTH} characters` };
    const others = notes.filter((note) => note.title.toLowerCase() !== title.toLowerCase());
    if (text && others.length >= MAX_NOTES) return { error: `there are ${MAX_NOTES} notes; delete one first` };
    const saved = new Date(now() * 1000).toISOString().slice(0, 10);
    store_set("notes", text ? [{ title, text, saved }, ...others] : others);
    return `${text ? "Saved" : "Deleted"} the note "${title}".`;
}

function find(notes: Note[], query: string): string {
    const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [""];
    const score = (note: Note) => words.filter((word) => `${note.title} ${note.text}`.toLowerCase().includes(word)).length;
    const found = notes.filter(score).sort((a, b) => score(b) - score(a)).slice(0, SHOWN);
    return found.map((note) => `${note.title} (saved ${note.saved}): ${note.text}`).join("\n\n") || "No note matches.";
}

export function on_tool(name: string, args: Record<string, unknown>): string | Failure {
    const notes: Note[] = store_get("notes") ?? [];
    const text = (key: string) => String(args[key] ?? "").trim();
    if (name === "find_notes") return find(notes, text("words"));
    return typeof args.text === "string" ? save(notes, text("title"), text("text")) : { error: "text is missing" };
}
