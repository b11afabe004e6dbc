"""The aligned encoder: a translator that reads its source through a frozen cross-lingual encoder, such as LaBSE.

That public encoder puts the words of all languages in one space, so a model can learn to translate from few pairs or
none. `words` cuts a sentence into words, `reader` gives each a state, and `network` translates from those states.
Training reads them from a `store`, which `filling` makes, in `batches` to which `noise` is added as `options` ask.
"""
