"""Bring every language's file up to date, and begin one for each language that is named, such as `pt_BR`."""

import sys

from fourgot_gateway.i18n import languages
from fourgot_gateway.translations import marked_messages, read, untranslated, write

marked = marked_messages()
for code in sorted({*languages(), *sys.argv[1:]} - {"en"}):
    catalogue = read(code)
    catalogue.update(marked, no_fuzzy_matching=True, update_creation_date=False)
    write(catalogue)
    print(f"{code}.po: {len(catalogue)} messages, {len(untranslated(catalogue))} to translate")
