"""What is particular to TypeScript and JavaScript."""

import asyncio
import json

import pytest
import quickjs
from aiohttp import web

from fourgot_plugins.runtimes.javascript.typescript import Unsupported, to_script
from tests.plugins.support import result

# Each sets `value`.
PROGRAMS = {
    "const a: number = 1, b = <T,>(x: T): T => x; const value = b<number>(a)": 1,
    "const value = ({ a: 1 } as const satisfies object as any).a! + <number>2": 3,
    "function f(a: string): void\n"
    "function f(this: any, a?: any, ...r: number[]) { return r }\nconst value = f(1, 2)": [2],
    "const f = (a: number): {\n b: number\n} => ({ b: a })\nconst value = f(2).b": 2,
    "let value!: number\ntype A = 1\n;[value] = [4]\ninterface B<in T> { c(): void }\ndeclare const d: B": 4,
    "const is = (a: unknown): a is string => typeof a == 'string'; const value = is(1) ? 1 : 2": 2,
    "const value = [1 < 2, 3 > 2, 'a: b as c', `${1 as number}é`, /<T>/.source]":
        [True, True, "a: b as c", "1é", "<T>"],
    "enum E { A, B = 5, // note\n C, 'd-e' = 'x', F = B | 2 }\n"
    "const value = [E.A, E.C, E[6], E['d-e'], E.F]": [0, 6, "C", "x", 7],
    "import type { A } from './a'\nexport type B = A\nexport interface C {}\nexport const value: B = 1": 1,
    "#!/usr/bin/env node\nimport { type A, B } from './a'\nconst value: A | B = 1": 1,
    """abstract class A<T> implements I {
         private static readonly n: number = 1; declare d: string; abstract m(): void; o?: T; [k: string]: any
         constructor(protected readonly a: T, public b = 2) {}
       }
       class B extends A<number> { constructor(private c: number) { super(1) } override m(): void {} }
       const value = new B(3)""": {"a": 1, "b": 2, "c": 3},
    "let value; try { throw 1 } catch (error: unknown) "
    "{ value = new Map<string, number>([['a', 1]]).get('a')!! }": 1,
}  # fmt: skip


@pytest.mark.parametrize("source", PROGRAMS, ids=lambda source: source[:30])
def test_types_go_and_lines_stay(source):
    script = to_script(source, typed=True).code
    assert script.count("\n") == source.count("\n")
    assert json.loads(quickjs.Context().eval(f"{script}\n;JSON.stringify(value)")) == PROGRAMS[source]


def test_every_way_to_export_by_name():
    source = "export const a = 1, b = 2; export async function c() {} function d() {} export { d as e, d }"
    script = to_script(source + "; export const { f, key: g } = h; const h = {}", typed=False)
    assert (script.exports, script.private) == ({name: name for name in "abcdfg"} | {"e": "d"}, {"h"})


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("\nnamespace A { export const b = 1 }", "2: namespaces"),
        ("\nimport fs from 'fs'\nfs.open()", "2: a plugin is one file"),
        ("\nimport './polyfill'", "2: a plugin is one file"),
        ("\nexport * from './other'", "2: a plugin is one file"),
        ("\nexport default { on_result() {} }", "2: export `plugin` and each hook by name"),
        ("function f() {\n  const a: = 1\n}", "2: this is not valid TypeScript"),
        ("\nconst a = f(1, 2;\n", r"2: this is not valid TypeScript: `\)` is missing"),
        ("class A {\n  @logged m() {}\n}", "2: decorators"),
    ],
)
def test_what_cannot_run_is_refused_at_its_line(source, problem):
    with pytest.raises(Unsupported, match=f"^{problem}"):
        to_script(source, typed=True)


async def test_errors_give_the_line_in_a_file_from_windows(runners):
    types = "interface A {\n  b: string;\n}\n"
    sources = {
        "bug.ts": types + "export function on_result(r: A) {\n  return (r as any).missing.field;\n}",
        "curly.ts": types + "export const plugin = { name: “Curly” };",
        "fetches.ts": types + "export const on_result = () => fetch('nowhere');",
        "hasty.js": "export function on_result() {\n  return json_decode(http_get('nowhere'));\n}",
        "hangs.js": "\nexport const on_result = () => new Promise(() => {});",
        "later.ts": types + "export async function on_result() {\n  await null;\n  JSON.parse('<');\n}",
        "loops.js": "\n\nexport function on_result() { /(a*)*b/.test('a'.repeat(99)) }",
        "number.js": "export const on_result = 5;",
        "recurses.js": "export function on_result() {\n  return on_result() + 1;\n}",
        "syntax.js": "\nconst a: string = 1;",
        "text.js": "\nexport function on_result() { throw 'only text' }",
    }
    saved = {name: source.replace("\n", "\r\n").encode("utf-8-sig") for name, source in sources.items()}
    await runners.install("plugins { timeout-seconds 0.5; }", **saved, **{"types.d.ts": "declare const a: 1"})
    assert await runners.on_result() == [result()]
    errors = {name: (await runners.info(name.partition(".")[0]))[0].error for name in sources}
    assert errors == {
        "bug.ts": "bug.ts:5: TypeError: cannot read property 'field' of undefined",
        "curly.ts": errors["curly.ts"],
        "fetches.ts": "fetches.ts:4: ReferenceError: fetch is not defined; use http_get or http_request",
        "hasty.js": "hasty.js:2: TypeError: write `await` before http_get",
        "hangs.js": "hangs.js:2: it awaits a promise that nothing can settle",
        "later.ts": "later.ts:6: SyntaxError: unexpected token: '<'",
        "loops.js": "loops.js:3: timed out after 0.5 s",
        "number.js": "number.js: on_result must be a function, not a number",
        "recurses.js": "recurses.js:2: RangeError: Maximum call stack size exceeded",
        "syntax.js": "syntax.js:2: SyntaxError: missing initializer for variable",
        "text.js": "text.js:2: only text",
    }
    assert errors["curly.ts"].startswith("curly.ts:4: ") and "replace the curly" in errors["curly.ts"]
    assert await runners.info("types.d") == []


async def test_a_forgotten_export_is_pointed_out_and_null_leaves_a_field_out(runners):
    source = """
        const plugin = { name: "Private" };
        function on_rank() {}
        export const on_result = (result) => ({ ...result, snippet: null, pdf: null });
    """
    assert (await runners.install(**{"a.ts": source}))["a"].warnings == (
        "on_rank is ignored without `export` before it",
        "plugin is ignored without `export` before it",
    )
    assert await runners.on_result(result(snippet="Text", pdf="https://example.com/a.pdf")) == [result()]


async def test_fetches_overlap_and_one_that_fails_changes_nothing(runners, site):
    everyone = asyncio.Barrier(20)

    async def together(request):
        await everyone.wait()
        return web.Response(text="😀😀", status=404 if request.path.endswith("/0") else 200)

    base = site.handle("/typescript/*", together)
    source = f"""
        const mark = await http_get("{site.serve("/typescript-mark", "+")}");
        export async function on_result(result) {{
            return {{ ...result, title: mark + (await http_get(result.url)).slice(0, 3) }};
        }}
    """
    await runners.install("plugins { http-timeout-seconds 20; }", **{"a.js": source})
    fetched = await runners.on_result(*(result(f"{base}{n}") for n in range(20)))
    assert [each.title for each in fetched] == ["Title", *["+😀\ufffd"] * 19]
    assert (await runners.info("a"))[0].state == "active"
