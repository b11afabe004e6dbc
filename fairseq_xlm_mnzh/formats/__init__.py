"""Reads users' files, in any of their formats and encodings, as rows of sentences. Nothing here imports torch.

A file passes through these steps:

1. `plain_text` and `charsets` unpack it and decode it.
2. `file_types` tells its format, and that format's module reads it into a `table.Table` of cells.
3. `entries`, with `headers` and `columns`, finds the column of each language and yields a `CorpusEntry` for each row.
4. `sources` turns what the user typed, which may name several files, into one `CorpusSource` of entries.
"""
