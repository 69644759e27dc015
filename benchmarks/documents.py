"""Time and memory for long files: python -m benchmarks.documents MANUAL.pdf

It reads the first 200 and 2,000 pages of the manual, and tables of 100,000 rows, each in a new process.
"""

import io
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pypdfium2

from fourgot_research.documents.formats import extract
from fourgot_research.documents.pages import Download, type_by_name
from tests.research.files import excel_file

ROWS = 100_000
MAX_PAGE_SECONDS = 0.06


def first_pages(path: str, count: int) -> bytes:
    manual, part = pypdfium2.PdfDocument(path), pypdfium2.PdfDocument.new()
    part.import_pages(manual, list(range(min(count, len(manual)))))
    part.save(saved := io.BytesIO())
    return saved.getvalue()


def cost(name: str, body: bytes) -> tuple[float, float]:
    """CPU seconds, and the process's peak in MB."""
    began = time.process_time()
    assert not extract(Download("", type_by_name(name) or "", None, body)).document.cut
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - began, peak / (1024**2 if sys.platform == "darwin" else 1024)


def main(manual: str) -> int:
    # A child's peak starts from its parent's, so the server is started while this process is small.
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        rows = [["Pier", "Town", "Built", "Height", "Cost"]]
        rows += [[f"P{n}", f"Town {n % 50}", 1900 + n % 100, n % 40, n * 1.25] for n in range(ROWS)]
        files = {f"{count} pages.pdf": first_pages(manual, count) for count in (200, 2000)}
        files[f"{ROWS} rows.csv"] = "\n".join(",".join(map(str, row)) for row in rows).encode()
        files[f"{ROWS} rows.xlsx"] = excel_file(rows)
        missed = 0
        for name, body in files.items():
            seconds, megabytes = pool.submit(cost, name, body).result()
            pages = len(pypdfium2.PdfDocument(body)) if name.endswith(".pdf") else 0
            each = f", {1000 * seconds / pages:.0f} ms for each of {pages} pages" if pages else ""
            print(f"{name:18} {seconds:5.1f} s of CPU, {megabytes:4.0f} MB{each}", flush=True)
            missed += bool(pages) and seconds / pages > MAX_PAGE_SECONDS
    return missed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
