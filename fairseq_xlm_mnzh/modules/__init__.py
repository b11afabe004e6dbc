"""The network, in plain torch. Shapes in comments: B batch, T queries, S keys, N real tokens, D width, H heads."""
