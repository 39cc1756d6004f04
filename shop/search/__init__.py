"""In-memory product search across Uzbek, Russian and English. Other packages call `service.SearchService`.

Analysis, for titles and queries alike: `analysis.tokenizer` splits text into words with a phonetic key and a
stem; `analysis.lexicon` maps words to language-independent concepts; `analysis.parser` groups them into
phrases and separates the head (`case` in `case for iPhone`) from its modifiers (`iPhone`).

Document to index: `sync` loads changed products into `engine.SearchEngine`; `index.terms` turns their phrases
into terms tagged with a role; `index.inverted` maps each term to a bitmap of product ids.

Query to page: `query.parser` applies synonyms and `query.spelling`, and builds one clause per phrase;
`query.matching` resolves each clause to bitmaps; `query.ranking` combines them, falls back to
`query.expansion`, and returns ordered boolean signals in place of scores; `engine` applies the filters;
`query.pagination` sorts by the signals only as far as the page requires.

Imports point one way: service, sync, engine, query, index, analysis, data.
"""
