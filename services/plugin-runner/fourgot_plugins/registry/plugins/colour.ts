export const plugin: About = {
    name: "Colour",
    version: "1.0",
    description: "Answers a colour such as #ff8800 or rgb(255, 136, 0) in hex, RGB and HSL, with its contrast",
};

type Rgb = [number, number, number];

function fromHsl(hue: number, saturation: number, lightness: number): Rgb {
    const reach = saturation * Math.min(lightness, 1 - lightness);
    return [0, 8, 4].map((offset) => {
        const sector = (offset + hue / 30) % 12;
        return Math.round(255 * (lightness - reach * Math.max(-1, Math.min(sector - 3, 9 - sector, 1))));
    }) as Rgb;
}

function toHsl(rgb: Rgb): string {
    const [red, green, blue] = rgb.map((channel) => channel / 255);
    const most = Math.max(red, green, blue), chroma = most - Math.min(red, green, blue);
    const lightness = most - chroma / 2;
    if (!chroma) return `hsl(0, 0%, ${Math.round(100 * lightness)}%)`;
    const sector =
        most === red ? (green - blue) / chroma : most === green ? (blue - red) / chroma + 2 : (red - green) / chroma + 4;
    const saturation = chroma / (1 - Math.abs(2 * lightness - 1));
    return `hsl(${Math.round(60 * (sector + 6)) % 360}, ${Math.round(100 * saturation)}%, ${Math.round(100 * lightness)}%)`;
}

// As WCAG defines it.
function luminance(rgb: Rgb): number {
    const [red, green, blue] = rgb.map((c) => (c / 255 <= 0.04045 ? c / 255 / 12.92 : ((c / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function parse(text: string): Rgb | null {
    const hex = text.match(/^#([\da-f]{3}|[\da-f]{6})$/)?.[1];
    if (hex) return (hex.length === 3 ? hex.replace(/./g, "$&$&") : hex).match(/../g)!.map((pair) => parseInt(pair, 16)) as Rgb;
    const [, kind, ...parts] = text.match(/^(rgb|hsl)[ (]+(\d+)(?:deg)?[, ]+(\d+)%?[, ]+(\d+)%? ?\)?$/) ?? [];
    const [first, second, third] = parts.map(Number);
    if (kind === "hsl" && first <= 360 && second <= 100 && third <= 100) return fromHsl(first, second / 100, third / 100);
    return kind === "rgb" && !text.includes("%") && Math.max(first, second, third) <= 255 ? [first, second, third] : null;
}

export function on_answer(query: string): Answer | null {
    const rgb = parse(query.trim().toLowerCase().replace(/^colou?r | (colou?r|(to|in) (hex|rgb|hsl))$/g, ""));
    if (!rgb) return null;
    const hex = rgb.map((channel) => channel.toString(16).padStart(2, "0")).join("");
    const light = luminance(rgb) + 0.05;
    return {
        text: `#${hex} = rgb(${rgb.join(", ")}) = ${toHsl(rgb)}`,
        note: `Contrast: ${(1.05 / light).toFixed(2)} with white, ${(light / 0.05).toFixed(2)} with black`,
    };
}
